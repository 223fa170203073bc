"""Learning without generalising: what worked becomes a ground plan for the very same situation.

This needs no action model. `store_draft` is the learner of Subagdja and Tan (2009).
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ifalcon.agent.intention import Deed, Draft
from ifalcon.model.logic import Literal, is_variable
from ifalcon.plans.library import BELIEFS, Library
from ifalcon.plans.plan import Do, Plan, Record, Source, Step
from ifalcon.plans.reading import MAX_CONTEXT

PAPER_BODY = 64  # With the paper profile's gradient step of 1/64.


def store_draft(library: Library, draft: Draft, deeds: Sequence[Deed]) -> None:
    """Keep the goals of the borrowed plans as subgoals, detours and all, if nothing is kept yet."""
    if 0 < len(draft.subgoals) <= PAPER_BODY:
        plan = _ground_plan(library, draft, tuple(draft.subgoals))
        if not any(_rivals(library, plan)):
            library.insert(_named(library, plan))


def store_shortened(library: Library, draft: Draft, deeds: Sequence[Deed]) -> None:
    """Keep the actions taken, without their loops, in place of any longer learned plan."""
    actions = tuple(Do(deed.step.atom) for deed in cut_loops(draft, deeds))
    if not actions:
        return
    plan = _ground_plan(library, draft, actions)
    if len(plan.when) > MAX_CONTEXT:  # A situation that takes so long to tell will hardly recur.
        return
    for node, rival in list(_rivals(library, plan)):
        flat = all(isinstance(step, Do) for step in rival.body)
        if flat and len(rival.body) <= len(actions) and (rival.body == actions or _sound(rival)):
            return
        if rival.origin is Source.LEARNED:
            library.remove(node)
            plan = replace(plan, name=rival.name, comment=rival.comment)
    record = Record(successes=1, steps=len(actions))
    library.insert(_named(library, replace(plan, record=record, utility=record.reward)))


def cut_loops(draft: Draft, deeds: Sequence[Deed]) -> list[Deed]:
    """Return the deeds without those between two visits to the same beliefs."""
    kept: list[Deed] = []
    visits = {draft.fingerprint: 0}  # To the number of kept deeds that lead there.
    for deed in deeds:
        if deed.fingerprint in visits:
            while len(kept) > visits[deed.fingerprint]:
                del visits[kept.pop().fingerprint]
        else:
            kept.append(deed)
            visits[deed.fingerprint] = len(kept)
    return kept


def _ground_plan(library: Library, draft: Draft, body: tuple[Step, ...]) -> Plan:
    """The context is the belief field: all that held, and what the library names that did not."""
    beliefs = draft.beliefs
    named = (atom for atom in library.atoms if atom[0] != "=" and not any(map(is_variable, atom)))
    when = tuple(
        Literal(atom, atom in beliefs.facts)
        for atom in sorted({*beliefs.facts, *named} - beliefs.unknown)
    )
    return Plan("routine", draft.desire.parts, when, body, origin=Source.LEARNED)


def _rivals(library: Library, plan: Plan) -> Iterator[tuple[int, Plan]]:
    """Yield the plans that have the same context and goal."""
    for node in library.weights:
        if len(library.weights.read(node, BELIEFS)) == len(plan.when):  # Spares most a readout.
            other = library.read(node)
            if (set(other.when), set(other.goal)) == (set(plan.when), set(plan.goal)):
                yield node, other


def _sound(plan: Plan) -> bool:
    """A shorter plan that mostly fails must not keep out one that works."""
    return plan.record.successes > plan.record.failures


def _named(library: Library, plan: Plan) -> Plan:
    return replace(plan, name=library.unused_name(plan.name))
