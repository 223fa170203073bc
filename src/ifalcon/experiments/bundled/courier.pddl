; Robots carry parcels from room to room. Each has a few trays, and a tray holds one parcel.
(define (domain courier)
  (:requirements :strips :typing)
  (:types room robot tray parcel)
  (:predicates
    (door ?from ?to - room)
    (robot-in ?robot - robot ?room - room)
    (parcel-in ?parcel - parcel ?room - room)
    (has-tray ?robot - robot ?tray - tray)
    (empty ?tray - tray)
    (on-tray ?parcel - parcel ?tray - tray))

  (:action go
    :parameters (?robot - robot ?from ?to - room)
    :precondition (and (robot-in ?robot ?from) (door ?from ?to))
    :effect (and (robot-in ?robot ?to) (not (robot-in ?robot ?from))))

  (:action collect
    :parameters (?robot - robot ?parcel - parcel ?tray - tray ?room - room)
    :precondition (and (robot-in ?robot ?room) (parcel-in ?parcel ?room)
                       (has-tray ?robot ?tray) (empty ?tray))
    :effect (and (on-tray ?parcel ?tray) (not (parcel-in ?parcel ?room)) (not (empty ?tray))))

  (:action hand-over
    :parameters (?robot - robot ?parcel - parcel ?tray - tray ?room - room)
    :precondition (and (robot-in ?robot ?room) (has-tray ?robot ?tray) (on-tray ?parcel ?tray))
    :effect (and (parcel-in ?parcel ?room) (empty ?tray) (not (on-tray ?parcel ?tray)))))
