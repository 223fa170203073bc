"""When a change happens, by template learning with match tracking (Carpenter et al., 1992).

A template is the fuzzy AND of what held, and what did not, in the successes of a change. A failure
cannot wear it down, which is why it stands noise. Failures only tell which of its literals matter.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ifalcon.art.channel import Channel
from ifalcon.art.resonance import compete
from ifalcon.learning.changes import Change, Delta, Trial, role
from ifalcon.model.domain import Action, Effect
from ifalcon.model.logic import Atom, Literal, Variable, conjunction, ground

_FIELD = (Channel(vigilance=0),)  # Only a failure resets a template.


class Template(NamedTuple):
    """Complement-coded binary weights: the bits that must be on, and those that must be off."""

    on: int
    off: int

    def learn(self, other: Template) -> Template:
        return Template(self.on & other.on, self.off & other.off)

    def admits(self, held: int) -> bool:
        return held & self.on == self.on and not held & self.off

    @property
    def norm(self) -> int:
        return self.on.bit_count() + self.off.bit_count()


@dataclass(frozen=True, eq=False)
class Rule:
    """A change, all that its successes had in common, and the part of it that failures lacked."""

    change: Change
    common: tuple[Literal, ...]
    needed: tuple[Literal, ...]
    test: Template  # Codes `needed`.
    successes: int
    failures: int  # In spite of `needed`.

    def foretells(self, trial: Trial) -> list[Delta]:
        return [case.delta for case in self.change.cases(trial) if self.test.admits(case.held)]

    def action(self, bold: bool) -> Action:
        """Return the rule as an action, whose cost is the number of tries that it takes."""
        change = self.change
        held = [c for c in self.common if c.positive and not (bold or change.anchors([c.atom]))]
        cost = round(1 + self.failures / (self.successes + 1))
        return _action(change, [*held, *self.needed], cost)

    def hazard(self) -> Action:
        """Return the change with no conditions but those that say which objects it touches."""
        loose = {variable.name for variable in self.change.loose}
        return _action(self.change, [c for c in self.needed if c.positive and loose & {*c.atom}], 1)


def induce(change: Change, trials: Iterable[Trial], tries: int) -> list[Rule]:
    """Return the rules for a change. Fewer than `tries` failures may be bad luck."""
    hits, misses = Counter[int](), Counter[int]()
    for trial in trials:
        for held, delta in change.cases(trial):
            if successes := trial.outcomes[delta]:
                hits[held] += successes
            misses[held] += trial.outcomes.total() - successes
    failures = {held: count for held, count in misses.items() if held not in hits}
    firm = [held for held, count in failures.items() if count >= tries]
    rules = []
    for template in _templates(hits, firm, (1 << len(change.bits)) - 1):
        codes = _literals(change, template)
        bars = {c: min(2, tries) if _is_plain(c, change) else tries for c in codes}
        needed = _needed(codes, failures, bars)
        test = _all_of(codes[literal] for literal in needed)
        counts = (sum(n for held, n in c.items() if test.admits(held)) for c in (hits, misses))
        rules.append(Rule(change, tuple(codes), tuple(needed), test, *counts))
    return rules


def _templates(successes: Iterable[int], failures: Collection[int], field: int) -> list[Template]:
    """Merge each success into the closest template that then still admits no failure."""
    templates: list[Template] = []
    for held in successes:
        if any(template.admits(held) for template in templates):
            continue
        signal = Template(held, field & ~held)
        counts = [(k, [t.learn(signal).norm], [t.norm]) for k, t in enumerate(templates)]
        for place in (k for tied in compete(_FIELD, counts, [signal.norm]) for k in tied):
            merged = templates[place].learn(signal)
            if not any(map(merged.admits, failures)):
                templates[place] = merged
                break
        else:
            templates.append(signal)
    return templates


def _literals(change: Change, template: Template) -> dict[Literal, Template]:
    """Read a template out, the simplest literal first, each with its code and its anchors'."""
    aliases = {  # Roles that always fell to one of the change's own variables.
        role(atom[0], place)
        for atom, bit in change.bits.items()
        if bit & template.on
        for place, term in enumerate(atom[1:])
        if term in change.hidden or term in change.action.variables
    }
    found = []
    for atom, bit in change.bits.items():
        if bit & (template.on | template.off) and aliases.isdisjoint(atom):
            anchors = [change.bits.get(anchor, 0) for anchor in change.anchors([atom])]
            if all(anchor & template.on for anchor in anchors):
                own = Template(bit & template.on, bit & template.off)
                code = _all_of([own, Template(sum(anchors), 0)])
                found.append((len(anchors), not own.on, atom, code))
    return {Literal(atom, not off): code for _, off, atom, code in sorted(found)}


def _is_plain(literal: Literal, change: Change) -> bool:
    """Facts about an action's own objects alone are few, so seldom common to successes by luck."""
    return literal.positive and set(literal.atom[1:]) <= set(change.action.variables)


def _needed(
    codes: dict[Literal, Template], failures: dict[int, int], bars: dict[Literal, int]
) -> list[Literal]:
    """Choose few literals that rule out the failures, each at least as many as its bar."""

    def ruled_out(literal: Literal, cases: Iterable[int]) -> int:
        on, off = codes[literal]
        return sum(failures[held] for held in cases if held & on != on or held & off)

    def admitted(literals: Iterable[Literal]) -> list[int]:
        return list(filter(_all_of(codes[literal] for literal in literals).admits, failures))

    chosen: list[Literal] = []
    while left := admitted(chosen):
        gains = {c: gain for c in codes if (gain := ruled_out(c, left)) >= bars[c]}
        if not gains:
            break
        chosen.append(max(gains, key=gains.__getitem__))
    for literal in list(chosen):
        if not ruled_out(literal, admitted(other for other in chosen if other != literal)):
            chosen.remove(literal)
    return chosen


def _all_of(codes: Iterable[Template]) -> Template:
    on = off = 0
    for code in codes:
        on, off = on | code.on, off | code.off
    return Template(on, off)


def _action(change: Change, conditions: Sequence[Literal], cost: int) -> Action:
    """The hidden variables and the roles follow the action's own parameters, named for types."""
    declared = change.action
    anchors = change.anchors(literal.atom for literal in conditions)
    roles = [
        Variable(term, parameter.types)
        for name, *terms in anchors
        for term, parameter in zip(terms, change.domain.predicates[name], strict=True)
    ]
    parameters, names = list(declared.parameters), dict[str, str]()
    for old, types in (*roles, *change.hidden.values()):
        taken = {parameter.name for parameter in parameters}
        stems = (
            f"?{types[0]}{number if number > 1 else ''}" for number in range(1, len(taken) + 2)
        )
        names[old] = next(name for name in stems if name not in taken)
        parameters.append(Variable(names[old], types))

    def renamed(atoms: Iterable[Atom], positive: bool = True) -> list[Literal]:
        return [Literal(ground(atom, names), positive) for atom in atoms]

    needs = renamed([*anchors, *change.deleted])
    needs += sorted(Literal(ground(atom, names), positive) for atom, positive in conditions)
    effects = tuple(map(Effect, renamed(change.deleted, False) + renamed(change.added)))
    precondition = conjunction([declared.precondition, *needs])
    return Action(declared.name, tuple(parameters), precondition, effects, cost)
