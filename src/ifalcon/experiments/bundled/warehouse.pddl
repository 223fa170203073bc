; A crane with one hook restacks crates. A stack stands on a pallet or on the floor.
; Pallets are few and never move; the floor always has room.
(define (domain warehouse)
  (:requirements :strips :typing)
  (:types crate pallet - support)
  (:predicates
    (on ?crate - crate ?below - support)
    (on-floor ?crate - crate)
    (uncovered ?top - support)
    (hanging ?crate - crate)
    (hook-free))

  (:action lift
    :parameters (?crate - crate ?below - support)
    :precondition (and (hook-free) (uncovered ?crate) (on ?crate ?below))
    :effect (and (hanging ?crate) (uncovered ?below)
                 (not (hook-free)) (not (uncovered ?crate)) (not (on ?crate ?below))))

  (:action lower
    :parameters (?crate - crate ?below - support)
    :precondition (and (hanging ?crate) (uncovered ?below))
    :effect (and (on ?crate ?below) (uncovered ?crate) (hook-free)
                 (not (hanging ?crate)) (not (uncovered ?below))))

  (:action lift-from-floor
    :parameters (?crate - crate)
    :precondition (and (hook-free) (uncovered ?crate) (on-floor ?crate))
    :effect (and (hanging ?crate)
                 (not (hook-free)) (not (uncovered ?crate)) (not (on-floor ?crate))))

  (:action lower-to-floor
    :parameters (?crate - crate)
    :precondition (hanging ?crate)
    :effect (and (on-floor ?crate) (uncovered ?crate) (hook-free) (not (hanging ?crate)))))
