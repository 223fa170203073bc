"""Which atoms and bindings can ever matter, by semi-naive evaluation with deletes ignored."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ifalcon.model.domain import Action, Domain, Update
from ifalcon.model.logic import (
    TRUE,
    And,
    Atom,
    Condition,
    Exists,
    ForAll,
    Literal,
    Or,
    Variable,
    conjunction,
    conjuncts,
    leaves,
)
from ifalcon.search.database import Database
from ifalcon.search.instantiation import Instantiator
from ifalcon.search.relations import ROW, Pattern, Relation, Table, Work, blank, renumbered, take


@dataclass(eq=False)
class Schema:
    """A lifted rule: an action, a group of its effects under one condition, or an axiom."""

    variables: tuple[Variable, ...]
    condition: Condition
    changes: list[Literal | Update]
    action: Action | None = None
    parent: Schema | None = None  # Of effects: the action, whose variables come before these.
    stratum: int | None = None  # Of an axiom.
    bindings: Relation = field(init=False)

    @property
    def names(self) -> Atom:
        """The column names of `bindings`. An outer variable that is hidden gets a new name."""
        own = tuple(variable.name for variable in self.variables)
        outer = self.parent.names if self.parent else ()
        return (*(f"{name} outer" if name in own else name for name in outer), *own)


def relevant_schemas(domain: Domain, conditions: Sequence[Condition]) -> list[Schema]:
    """Return the rules that can change what the conditions depend on, parents first."""
    schemas = [
        Schema(
            axiom.parameters,
            axiom.body,
            [Literal((axiom.predicate, *(each.name for each in axiom.parameters)))],
            stratum=level,
        )
        for level, stratum in enumerate(domain.strata)
        for axiom in stratum
    ]
    for action in domain.actions:
        parent = Schema(action.parameters, action.precondition, [], action)
        groups: dict[tuple[tuple[Variable, ...], Condition], Schema] = {((), TRUE): parent}
        for effect in action.effects:
            key = effect.variables, effect.condition
            groups.setdefault(key, Schema(*key, [], parent=parent)).changes.append(effect.change)
        schemas += groups.values()

    symbols = {leaf.atom[0] for condition in conditions for leaf in leaves(condition)}
    kept: set[Schema] = set()
    while news := [
        schema
        for schema in schemas
        if schema not in kept
        and (
            any(isinstance(each, Update) or each.atom[0] in symbols for each in schema.changes)
            or any(other.parent is schema for other in kept)
        )
    ]:
        kept.update(news)
        symbols.update(leaf.atom[0] for schema in news for leaf in leaves(schema.condition))
    return [schema for schema in schemas if schema in kept]


def explore(database: Database, schemas: Sequence[Schema]) -> Work[None]:
    """Find the schemas' bindings, and add the atoms that they can make true to the database."""
    for schema in schemas:
        schema.bindings = database.relation(len(schema.names))
    explorers = [_Explorer(database, schema) for schema in schemas]
    while any(explorer.behind for explorer in explorers):
        for explorer in explorers:
            yield from explorer.catch_up()


class _Explorer:
    """Finds each binding of one schema once, as the relations that it reads grow."""

    def __init__(self, database: Database, schema: Schema) -> None:
        self.database, self.schema = database, schema
        patterns, self.ranges = database.query(schema.variables, schema.condition)
        if schema.parent:
            outer = schema.names[: len(schema.parent.names)]
            patterns.append(Pattern(schema.parent.bindings, outer))
            self.ranges |= dict.fromkeys(outer, database.everything)
        # The first join starts from the last pattern, so that should be a small one.
        self.patterns = sorted(patterns, key=lambda pattern: -len(pattern.relation))
        self.seen = [0] * len(patterns)
        self.started = bool(patterns)
        unjoined = (
            part
            for part in conjuncts(schema.condition)
            if not (isinstance(part, Literal) and part.positive)
        )
        self.filter = conjunction(_static_part(part, database.changing) for part in unjoined)

    @property
    def behind(self) -> bool:
        return not self.started or self.seen != [len(each.relation) for each in self.patterns]

    def catch_up(self) -> Work[None]:
        if not self.started:
            self.started = True
            yield from self._admit(blank())
        for position, (relation, terms, _, _) in enumerate(self.patterns):
            start, self.seen[position] = self.seen[position], len(relation)
            if start == len(relation) or not all(self.seen):
                continue
            others = [
                pattern._replace(stop=seen)
                for other, (pattern, seen) in enumerate(zip(self.patterns, self.seen, strict=True))
                if other != position
            ]
            news = Pattern(relation, terms, start, len(relation))
            for seeds in self.database.extend(blank(), news, self.ranges):
                for table in self.database.join(seeds, others, self.ranges):
                    yield len(table[ROW])
                    if len(table[ROW]):
                        yield from self._admit(table)

    def _admit(self, table: Table) -> Work[None]:
        database = self.database
        if self.filter != TRUE:
            needs = yield from Instantiator(database).condition(self.filter, renumbered(table))
            table = take(table, needs.possible)
        self.schema.bindings.append(database.columns(self.schema.names, table))
        for change in self.schema.changes:
            if isinstance(change, Literal) and change.positive:
                predicate, *terms = change.atom
                database.atoms(predicate, len(terms)).add(database.columns(terms, table))


def _static_part(condition: Condition, changing: frozenset[str]) -> Condition:
    """Return a condition with all that can change assumed to hold."""
    match condition:
        case And(parts):
            return conjunction(_static_part(part, changing) for part in parts)
        case Or(parts):
            weakened = tuple(_static_part(part, changing) for part in parts)
            return TRUE if TRUE in weakened else Or(weakened)
        case Exists(variables, body) | ForAll(variables, body):
            body = _static_part(body, changing)
            return TRUE if body == TRUE else type(condition)(variables, body)
    return TRUE if any(leaf.atom[0] in changing for leaf in leaves(condition)) else condition
