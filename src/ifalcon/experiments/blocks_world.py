"""The three blocks of Subagdja and Tan (2009), with the plans that the agent is given.

A state is written as towers, top first: `AB/C` is A on B, and C alone. The agent sees only
`(bup X)`, something is on X, and `(bbtm X)`, X is on a block. docs/paper.md says what is our
reconstruction.
"""

from itertools import pairwise, permutations

from ifalcon.agent.world import Status, World
from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction
from ifalcon.model.logic import Literal
from ifalcon.pddl import parse_domain
from ifalcon.plans.text import parse_plans

BLOCKS = "abc"
GOAL = "ABC"

# The actions are only names: all that the agent knows of their effects is in its plans.
DOMAIN = parse_domain("""
(define (domain three-blocks)
  (:constants a b c)
  (:predicates (bup ?x) (bbtm ?x))
  (:action down :parameters (?x))
  (:action put :parameters (?x ?y)))
""")

_PRIMITIVES = """
(:plan {x}-off-{y}
  :goal (and (not (bup {y})) (not (bbtm {x})))
  :when (and (not (bup {x})) (bbtm {x}) (bup {y}))
  :body ((down {x})))
(:plan {x}-on-{y}
  :goal (and (bbtm {x}) (bup {y}))
  :when (and (not (bup {x})) (not (bup {y})))
  :body ((put {x} {y})))
"""
PRIMITIVES, _ = parse_plans(
    "".join(_PRIMITIVES.format(x=x, y=y) for x, y in permutations(BLOCKS, 2))
)

(CONTROL,), _ = parse_plans("""
(:plan control
  :goal (and (not (bup a)) (bbtm a) (bup b) (bbtm b) (bup c) (not (bbtm c)))
  :body ((achieve (and (not (bup c)) (not (bbtm c))))
         (achieve (and (bbtm b) (bup c)))
         (achieve (and (bbtm a) (bup b)))))
""")


class BlockWorld(World):
    """Moves a clear block to the table or onto a clear block. Any other move changes nothing."""

    def __init__(self) -> None:
        super().__init__(Beliefs(DOMAIN))
        self._below: dict[str, str] = {}

    def arrange(self, towers: str) -> None:
        self._below = _supports(towers)
        self._sense()

    def perform(self, step: GroundAction) -> Status:
        block, *onto = step.arguments
        covered = self._below.values()
        if block not in onto and not any(each in covered for each in step.arguments):
            self._below.pop(block, None)
            self._below.update(zip([block], onto, strict=False))
            self._sense()
        return Status.SUCCEEDED

    def _sense(self) -> None:
        for atom, true in _literals(self._below):
            (self.beliefs.add if true else self.beliefs.discard)(atom)


def describe(towers: str) -> list[Literal]:
    """Return all six literals of a state."""
    return _literals(_supports(towers))


def _supports(towers: str) -> dict[str, str]:
    return {top: below for tower in towers.lower().split("/") for top, below in pairwise(tower)}


def _literals(below: dict[str, str]) -> list[Literal]:
    return [
        Literal((predicate, block), block in blocks)
        for block in BLOCKS
        for predicate, blocks in (("bup", below.values()), ("bbtm", below))
    ]
