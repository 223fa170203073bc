"""A small world for the tests of running agents: rooms in a ring, a parcel and a battery."""

from ifalcon import Agent, parse_domain, parse_library

DOMAIN = parse_domain("""
(define (domain robot)
  (:types room parcel)
  (:constants hall lab office stairs - room p1 p2 - parcel)
  (:predicates (at ?r - room) (door ?a ?b - room) (lies ?p - parcel ?r - room)
               (holding ?p - parcel) (rang) (wanted) (smoke) (alarmed) (greeted))
  (:functions (battery))
  (:action move :parameters (?a ?b - room)
    :precondition (and (at ?a) (door ?a ?b)) :effect (and (not (at ?a)) (at ?b)))
  (:action grasp :parameters (?p - parcel ?r - room)
    :precondition (and (at ?r) (lies ?p ?r)) :effect (and (holding ?p) (not (lies ?p ?r))))
  (:action put :parameters (?p - parcel ?r - room)
    :precondition (and (at ?r) (holding ?p)) :effect (and (lies ?p ?r) (not (holding ?p))))
  (:action ring :effect (rang))
  (:action knock :effect (rang))
  (:action greet :effect (greeted))
  (:action alarm :effect (alarmed))
  (:action charge :precondition (at hall) :effect (assign (battery) 100)))
""")
DOORS = [("hall", "lab"), ("lab", "office"), ("hall", "stairs"), ("stairs", "office")]
FACTS = [
    "(at hall)",
    "(lies p1 lab)",
    "(= (battery) 50)",
    *(("door", *pair) for each in DOORS for pair in (each, each[::-1])),
]
DELIVER = """
(:plan deliver :goal (lies ?p ?to) :when (lies ?p ?from)
  :body ((greet) (achieve (at ?from)) (grasp ?p ?from) (achieve (at ?to)) (put ?p ?to)))
"""


def library(plans, domain="robot"):
    return parse_library(f"(:library :version 1 :domain {domain}) {plans}")


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def robot(plans=DELIVER, domain=DOMAIN, facts=FACTS, **options):
    """Return a simulated agent, and the list of the actions that it begins."""
    options = {"simulated": True, "learner": None, **options}
    agent, begun = Agent(domain, library(plans, domain.name), facts=facts, **options), []
    agent.before_action(lambda action: begun.append(str(action)))
    return agent, begun


def step_until(agent, condition, limit=1000):
    for _ in range(limit):
        if condition():
            return
        agent.step()
    raise AssertionError("the condition never came to hold")


def forever(*_):
    while True:
        yield
