"""Learning what actions need and do, from states before and after them."""

import math
from collections.abc import Iterable
from dataclasses import replace

from ifalcon.errors import InputError, did_you_mean
from ifalcon.learning.changes import NOTHING, Change, Delta, Situation, Trial
from ifalcon.learning.rules import Rule, induce
from ifalcon.model.domain import Action, Domain
from ifalcon.model.logic import Atom, show

_CHANCE = 0.002  # A run of failures that is less likely than this has a cause.
_MOST_TRIES = 12


class ActionModel:
    """Learns the actions of a vocabulary: a domain in which they have no effects yet.

    An action that has effects is taken as given, and a precondition is kept and added to. Rules
    have variables for all objects but the vocabulary's constants. A rule about objects that its
    action does not name has more parameters, after the action's own. Rules of one action share
    its name. Only facts are learned, not numbers.
    """

    def __init__(self, vocabulary: Domain) -> None:
        self.vocabulary = vocabulary
        self._experience = {a.name: _Experience(a) for a in vocabulary.actions if not a.effects}
        self._situations: dict[frozenset[Atom], Situation] = {}

    @property
    def unknown(self) -> list[Action]:
        """The actions that are being learned, as they were declared."""
        return [experience.action for experience in self._experience.values()]

    def observe(self, before: Iterable[Atom], action: Atom, after: Iterable[Atom]) -> bool:
        """Take in one step, and return whether the last model that was asked for is now outdated.

        The states list every fact that holds. An action that failed leaves the state as it was.
        """
        alternatives = self.vocabulary.alternatives
        if action[0] not in alternatives:
            hint = did_you_mean(action[0], alternatives, "declare it in the domain")
            raise InputError(f"unknown action {action[0]!r}", hint=hint)
        if (experience := self._experience.get(action[0])) is None:
            return False
        if len(action) - 1 != (arity := len(experience.action.parameters)):
            raise InputError(f"{action[0]!r} takes {arity} arguments, got {show(action)}")
        old, new = self._situation(before), self._situation(after)
        experience.add(old, action[1:], Delta(old.facts - new.facts, new.facts - old.facts))
        return any(each.surprised for each in self._experience.values())

    def domain(self, bold: bool = False) -> Domain:
        """Return the vocabulary with the actions as learned. One that never did anything is gone.

        A precondition has every fact about the rule's objects that held in all its successes. A
        `bold` one has only what some failure lacked, which suits an agent that can find out more.
        """
        actions: list[Action] = []
        for action in self.vocabulary.actions:
            if action.effects:
                actions.append(action)
                continue
            experience = self._experience[action.name]
            if experience.surprised or (experience.stale and not bold):
                experience.fit()
            actions += sorted({rule.action(bold) for rule in experience.rules}, key=repr)
        return replace(self.vocabulary, actions=tuple(actions))

    def tries(self, action: str) -> int:
        """Return how many failures show that an action does not work, given how flaky it is."""
        return self._experience[action].tries

    def hazards(self, action: str) -> list[Action]:
        """Return all that an action has been seen to do, however seldom and on whatever terms."""
        return self._experience[action].hazards

    def _situation(self, facts: Iterable[Atom]) -> Situation:
        predicates, derived = self.vocabulary.predicates, self.vocabulary.derived
        state = frozenset(atom for atom in facts if atom[0] not in derived)
        if state not in self._situations:
            for atom in state:
                if atom[0] not in predicates or len(predicates[atom[0]]) != len(atom) - 1:
                    hint = did_you_mean(atom[0], predicates.keys() - {atom[0]})
                    raise InputError(f"{show(atom)} fits no predicate of the domain", hint=hint)
            situation = self._situations[state] = Situation(state, self.vocabulary)
            plural = {name for name, table in situation.tables.items() if len(table) > 1}
            for experience in self._experience.values():
                experience.drop_roles(plural)
        return self._situations[state]


class _Experience:
    """All that has been seen of one action, and the rules last drawn from it."""

    def __init__(self, action: Action) -> None:
        self.action = action
        self.trials: dict[tuple[Situation, tuple[str, ...]], Trial] = {}
        self.changes: dict[object, Change] = {}
        self.rules: list[Rule] = []
        self.hazards: list[Action] = []
        self.plural: set[str] = set()  # Predicates that have had two facts at once.
        self.tries = 1
        self.stale = self.surprised = False

    def drop_roles(self, plural: set[str]) -> None:
        if not plural <= self.plural:
            self.plural |= plural
            for change in self.changes.values():
                change.drop_roles(plural)
            self.rules, self.surprised = [], True

    def add(self, situation: Situation, arguments: tuple[str, ...], delta: Delta) -> None:
        trial = self.trials.setdefault((situation, arguments), Trial(situation, arguments))
        trial.outcomes[delta] += 1
        foretold = {each for rule in self.rules for each in rule.foretells(trial)} or {NOTHING}
        surprising = foretold != {delta} or (self.tries == 1 and len(trial.outcomes) > 1)
        if surprising and delta != NOTHING:
            cases = (case for change in self.changes.values() for case in change.cases(trial))
            if all(case.delta != delta for case in cases):
                change = Change(self.action, trial, delta, self.plural)
                self.changes.setdefault((change.deleted, change.added), change)
        self.stale, self.surprised = True, self.surprised or surprising

    def fit(self) -> None:
        """Keep the surest rules. One whose successes lie where a surer one applies is a slip."""
        trials = self.trials.values()
        self.tries = _tries(trials)
        found = [r for change in self.changes.values() for r in induce(change, trials, self.tries)]
        found.sort(key=lambda rule: -rule.successes / (rule.successes + rule.failures + 1))
        self.rules, self.hazards = [], list(dict.fromkeys(rule.hazard() for rule in found))
        claimed: dict[Trial, Change] = {}
        for rule in found:
            covered = {trial: deltas for trial in trials if (deltas := rule.foretells(trial))}
            own = slips = 0
            for trial, deltas in covered.items():
                if trial not in claimed:
                    own += sum(trial.outcomes[delta] for delta in deltas)
                elif claimed[trial] is not rule.change and self.tries > 1:
                    slips += sum(trial.outcomes[delta] for delta in deltas)
            if own > slips:
                self.rules.append(rule)
                claimed = dict.fromkeys(covered, rule.change) | claimed
        self.stale = self.surprised = False


def _tries(trials: Iterable[Trial]) -> int:
    """Flakiness shows where an action that can work has been repeated in the very same state."""
    repeats = lapses = 0
    for trial in trials:
        if usual := max((n for delta, n in trial.outcomes.items() if delta != NOTHING), default=0):
            repeats += trial.outcomes.total() - 1
            lapses += trial.outcomes.total() - usual
    if not lapses:
        return 1
    return min(math.ceil(math.log(_CHANCE) / math.log(lapses / (repeats + 1))), _MOST_TRIES)
