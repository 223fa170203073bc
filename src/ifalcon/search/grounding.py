"""Grounding, and the translation between the model and the ground task."""

import bisect
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from ifalcon.model.beliefs import Beliefs
from ifalcon.model.domain import GroundAction, Update
from ifalcon.model.logic import FALSE, Atom, Condition, Literal, conjuncts, leaves
from ifalcon.search.assembly import Assembly, assemble
from ifalcon.search.database import Database, by_symbol
from ifalcon.search.instantiation import Instantiator
from ifalcon.search.program import ALWAYS, NEVER, NONE, Program
from ifalcon.search.reachability import Schema, explore, relevant_schemas
from ifalcon.search.relations import CHUNK, Array, Work, blank, take
from ifalcon.search.task import TRUE_FACT


def ground(beliefs: Beliefs, goal: Condition, forbidden: Condition) -> Work[Grounding]:
    """Ground what can be reached from the beliefs and may matter to the goal."""
    yield len(beliefs.facts)
    database = Database(beliefs, [goal, forbidden])
    yield from database.load()
    schemas = relevant_schemas(beliefs.domain, [goal, forbidden])
    yield from explore(database, schemas)
    grounding = Grounding(database)
    yield from grounding.build(schemas, goal, forbidden)
    return grounding


class Grounding:
    """A ground task, with the names of its facts and actions."""

    assembly: Assembly

    def __init__(self, database: Database) -> None:
        self._database = database
        self._instantiator = Instantiator(database)
        self._rules: dict[Schema, Array] = {}  # For each binding of an action, its rule or -1.
        self._compound: dict[Condition, Array] = {}  # The literals for each part of the goal.
        self._origins: list[tuple[int, Schema, Array]] = []  # First rule, schema, bindings.

    def build(self, schemas: Sequence[Schema], goal: Condition, forbidden: Condition) -> Work[None]:
        instantiator, program = self._instantiator, self._instantiator.program
        last = len(self._database.beliefs.domain.strata)
        self._number_atoms([goal, forbidden, *(schema.condition for schema in schemas)])
        for schema in schemas:
            instantiator.stratum = last if schema.stratum is None else schema.stratum
            self._rules[schema] = np.full(len(schema.bindings), NONE)
            for start in range(0, len(schema.bindings), CHUNK):
                yield from self._instantiate(schema, start)
        instantiator.stratum = last
        for part in conjuncts(goal):
            if not isinstance(part, Literal):
                needs = yield from instantiator.condition(part, blank())
                self._compound[part] = needs.literals if needs.possible[0] else np.array([NEVER])
        ban = NEVER
        if forbidden != FALSE:
            needs = yield from instantiator.condition(forbidden, blank())
            ban = int(program.new_derived(1, last)[0])
            rules = program.new_rules(*needs, stratum=last)
            program.changes.add(rules, np.full(len(rules), ban))
        goals = self._goal_literals(goal)
        self.assembly = yield from assemble(program, goals, ban)
        self._fluents = program.fluents
        instantiator.program = Program()  # The raw rules are no longer needed.

    def goal(self, goal: Condition) -> Array | None:
        """Return a goal's facts, or None if what it needs was not all grounded."""
        if not all(map(self._knows, conjuncts(goal))):
            return None
        literals = self._goal_literals(goal)
        if not self.assembly.needed[literals].all():
            return None
        return np.unique(self.assembly.facts[literals])

    @cached_property
    def symbols(self) -> Array:
        """A number for each fact, shared by those of one predicate and sign."""
        literals = np.flatnonzero(self.assembly.facts >= 0)
        starts = np.array(list(self._instantiator.first_literals.values()))
        return 2 * starts.searchsorted(literals, "right") + (literals & 1)

    def state(self, beliefs: Beliefs) -> Array:
        """Return the state for beliefs that this grounding covers, without derived facts."""
        task, _, facts, _, _ = self.assembly
        holds = np.zeros(len(task.negation) + 1, bool)  # The last stands for any other literal.
        holds[task.negation] = holds[TRUE_FACT] = True
        for predicate in self._instantiator.first_literals:
            if predicate not in beliefs.domain.derived:
                literals = self._literals(beliefs.facts.table(predicate))
                holds[facts[literals]], holds[facts[literals ^ 1]] = True, False
        doubts = [atom for atom in beliefs.unknown if atom[0] in self._instantiator.first_literals]
        holds[facts[self._literals(doubts) ^ 1]] = False
        bits = np.zeros(-(-len(holds) // 64) * 64, bool)
        bits[: len(holds) - 1] = holds[:-1]
        values = np.array([beliefs.values.get(atom, np.nan) for atom in self._fluents], float)
        values[self.assembly.numerics.tallies] *= 0
        words = np.packbits(bits, bitorder="little").view("<u4")
        return np.concatenate([values.view(np.uint32), words])

    def covers(self, beliefs: Beliefs) -> bool:
        """Return whether all that can be reached from other beliefs has been grounded."""
        database, first = self._database, self._database.beliefs
        domain = first.domain
        if beliefs.domain is not domain or beliefs.objects != first.objects:
            return False
        if not beliefs.unknown <= first.unknown or self._fixed(beliefs) != self._fixed(first):
            return False
        for predicate in domain.predicates.keys() - domain.derived:
            now, then = beliefs.facts.table(predicate), first.facts.table(predicate)
            if predicate not in database.changing:
                if now != then:
                    return False
            elif predicate in self._instantiator.first_literals and (
                news := [atom[1:] for atom in now if atom not in then]
            ):
                if not all(name in database.numbers for terms in news for name in terms):
                    return False
                if database.atoms(predicate, len(news[0])).find(database.encode(news)).min() < 0:
                    return False
        return True

    def steps(self, actions: Iterable[int]) -> tuple[GroundAction, ...]:
        names, steps = self._database.names, []
        for rule in self.assembly.actions[list(actions)].tolist():
            place = bisect.bisect(self._origins, rule, key=lambda origin: origin[0]) - 1
            first, schema, bindings = self._origins[place]
            objects = schema.bindings.columns[:, bindings[rule - first]].tolist()
            assert schema.action
            steps.append(GroundAction(schema.action, tuple([names[each] for each in objects])))
        return tuple(steps)

    def actions(self, steps: Sequence[GroundAction]) -> Array:
        """Return the actions for steps, leaving out those that cannot matter to the goal."""
        numbers, rules = self._database.numbers, np.full(len(steps), NONE)
        for schema, known in self._rules.items():
            places = [
                place
                for place, (action, arguments) in enumerate(steps)
                if action is schema.action and all(name in numbers for name in arguments)
            ]
            if places:
                columns = self._database.encode([steps[place].arguments for place in places])
                rules[places] = np.append(known, NONE)[schema.bindings.find(columns)]
        kept = self.assembly.actions
        first, after = kept.searchsorted(rules), kept.searchsorted(rules, side="right")
        return first[first < after]

    def _number_atoms(self, conditions: list[Condition]) -> None:
        """Give a number to each changing atom that the conditions may read."""
        database, instantiator = self._database, self._instantiator
        strata = database.beliefs.domain.strata
        levels = {axiom.predicate: level for level, each in enumerate(strata) for axiom in each}
        atoms = (leaf.atom for each in conditions for leaf in leaves(each) if type(leaf) is Literal)
        for predicate, *terms in atoms:
            if predicate in database.changing and predicate not in instantiator.first_literals:
                count, program = len(database.atoms(predicate, len(terms))), instantiator.program
                instantiator.first_literals[predicate] = 2 * program.atom_count
                if predicate in levels:
                    program.new_derived(count, levels[predicate])
                else:
                    program.new_atoms(count)

    def _instantiate(self, schema: Schema, start: int) -> Work[None]:
        instantiator, program = self._instantiator, self._instantiator.program
        columns = schema.bindings.columns[:, start : start + CHUNK]
        yield columns.shape[1]
        table = dict(zip(schema.names, columns, strict=True)) | blank(columns.shape[1])
        kept, rows, literals = yield from instantiator.condition(schema.condition, table)
        if schema.parent:
            outer = schema.parent.bindings
            owners = self._rules[schema.parent][outer.find(columns[: outer.arity])]
            kept &= owners != NONE
            rules = program.new_rules(kept, rows, literals, owners=owners[kept])
        elif schema.stratum is not None:
            rules = program.new_rules(kept, rows, literals, stratum=schema.stratum)
        else:
            assert schema.action
            cost = schema.action.cost
            costs, static = instantiator.values(cost, table), instantiator.is_static(cost)
            if static:
                kept &= ~np.isnan(costs)  # No valid plan has a step whose cost has no value.
            rules = program.new_rules(kept, rows, literals)
            formulas = np.full(len(kept), NONE) if static else instantiator.formulas(cost, table)
            program.costs.add(rules, np.fmax(costs[kept], 0), formulas[kept])
            bindings = start + np.flatnonzero(kept)
            self._rules[schema][bindings] = rules
            if len(rules):
                self._origins.append((int(rules[0]), schema, bindings))
        table = take(table, kept)
        for change in schema.changes:
            if isinstance(change, Update):
                instantiator.update(change, table, rules)
            elif change.atom[0] in instantiator.first_literals:
                literals = instantiator.instances(change, table)
                real = literals != ALWAYS
                program.changes.add(rules[real], literals[real])

    def _goal_literals(self, goal: Condition) -> Array:
        parts = conjuncts(goal)
        plain = [part for part in parts if isinstance(part, Literal)]
        return np.concatenate(
            [
                self._literals(atom for atom, positive in plain if positive),
                self._literals(atom for atom, positive in plain if not positive) ^ 1,
                *(self._compound[part] for part in parts if not isinstance(part, Literal)),
            ]
        )

    def _literals(self, atoms: Iterable[Atom]) -> Array:
        """Return the atoms' positive literals, in some order."""
        groups = (
            self._instantiator.literals(predicate, self._database.encode(tuples))
            for predicate, tuples in by_symbol(atoms).items()
        )
        return np.concatenate([np.empty(0, np.int64), *groups])

    def _knows(self, part: Condition) -> bool:
        if not isinstance(part, Literal):
            return part in self._compound
        predicate, *terms = part.atom
        tracked = (
            predicate in self._instantiator.first_literals
            or predicate not in self._database.changing
        )
        return tracked and all(term in self._database.numbers for term in terms)

    def _fixed(self, beliefs: Beliefs) -> dict[Atom, float]:
        changing = beliefs.domain.changing
        return {atom: value for atom, value in beliefs.values.items() if atom[0] not in changing}
