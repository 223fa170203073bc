"""From ground rules to a task: keep what the goal depends on, and lay it out for the kernels."""

from typing import NamedTuple

import numpy as np

from ifalcon.search.program import ALWAYS, NEVER, NONE, Program
from ifalcon.search.relations import Array, Work
from ifalcon.search.task import TRUE_FACT, Numerics, Task


class Assembly(NamedTuple):
    task: Task
    numerics: Numerics
    facts: Array  # By literal: its fact, or -1.
    needed: Array  # By literal: whether all that can help to reach it was kept.
    actions: Array  # By action: its rule in the program.


def pack(count: int, keys: Array, values: Array) -> Array:
    """Return `count` sorted lists without repeats, with `values[i]` in list `keys[i]`."""
    pairs = keys.astype(np.int64) << 32
    pairs += values
    pairs += 1 << 31
    pairs.sort()
    if len(pairs):
        pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])]
    sizes = np.bincount(pairs >> 32, minlength=count)
    return _lists(sizes, (pairs - (1 << 31)).astype(np.int32))


def gather(lists: Array, keys: Array) -> tuple[Array, Array]:
    """Return the members of some lists, and for each its list's position in `keys`."""
    stops = lists[keys + 1]
    sizes = stops - lists[keys]
    positions = np.arange(len(keys)).repeat(sizes)
    return lists[np.arange(len(positions)) + (stops - sizes.cumsum())[positions]], positions


def assemble(program: Program, goals: Array, forbidden: int) -> Work[Assembly]:
    """Return the task of reaching any of the literals `goals`."""
    owners, strata = program.rules.gathered()
    is_action = owners == np.arange(len(owners))
    needed, kept = yield from _relevant(program, np.append(goals, [forbidden, forbidden ^ 1]))

    # A negation is kept up through its atom, so the atom is a fact too.
    is_fact = needed.copy()
    is_fact[0::2] |= needed[1::2]
    literals = np.flatnonzero(is_fact)
    facts = _numbering(literals, len(is_fact))
    negation = np.where((literals & 1 == 0) & (literals != ALWAYS), facts[literals | 1], NONE)

    yield len(owners)
    actions = np.flatnonzero(kept & is_action)
    effects = np.flatnonzero(kept & ~is_action & (owners != NONE))
    effects = effects[owners[effects].argsort(kind="stable")]
    axioms = np.flatnonzero(kept & (owners == NONE))
    axioms = axioms[strata[axioms].argsort(kind="stable")]
    order = np.concatenate([actions, effects, axioms])
    rules = _numbering(order, len(owners))
    owner = rules[owners[order]]

    yield program.needs.size
    needers, wanted = _renamed(program.needs.gathered(), rules, facts)
    if len(effects):
        numbers = rules[effects]
        inherited, positions = gather(pack(len(order), needers, wanted), owner[numbers])
        needers, wanted = np.append(needers, numbers[positions]), np.append(wanted, inherited)
    free = np.flatnonzero(np.bincount(needers, minlength=len(order)) == 0)
    needers, wanted = np.append(needers, free), np.append(wanted, np.full(len(free), TRUE_FACT))
    needs = pack(len(order), needers, wanted)
    yield len(needs)
    triggers = pack(len(literals), wanted, needers)

    yield program.changes.size
    changed = program.changes.gathered()
    gives = pack(len(order), *_renamed(changed, rules, facts))
    yield program.changes.size
    changers, atoms = rules[changed[0]], facts[changed[1] & ~1]
    signed = np.where(changed[1] & 1, ~atoms, atoms)
    real = (changers >= 0) & (atoms >= 0)
    changes = pack(len(order), changers[real], signed[real])

    yield len(needs)
    derived, levels = program.derived.gathered()
    derived, levels = facts[derived[is_fact[derived]]], levels[is_fact[derived]]
    depth = int(levels.max(initial=NONE)) + 1
    comparisons = program.comparisons.gathered()
    comparisons = comparisons[:, is_fact[comparisons[0]]]
    comparisons[0] = facts[comparisons[0]]
    assumed = np.append(negation[derived], comparisons[0])
    costs = np.empty((2, len(owners)))
    priced = program.costs.gathered()
    costs[:, priced[0].astype(int)] = priced[1:]
    first_axiom = len(actions) + len(effects)
    task = Task(
        needs=needs,
        changes=changes,
        gives=gives,
        triggers=triggers,
        watchers=_watchers(needs, triggers, len(actions)),
        negation=negation.astype(np.int32),
        owner=owner,
        effects=_starts(len(actions), owner[len(actions) : first_axiom], len(actions)),
        strata=_starts(first_axiom, strata[axioms], depth),
        derived=pack(depth, levels, derived),
        assumed=assumed[assumed >= 0].astype(np.int32),
        forbidden=int(facts[forbidden]),
        costs=costs[0, actions],
    )
    numerics = _numerics(program, rules, comparisons, costs[1, actions].astype(np.int32))
    return Assembly(task, numerics, facts, needed, actions)


def _relevant(program: Program, roots: Array) -> Work[tuple[Array, Array]]:
    """Return masks of the literals and the rules that `roots` depend on.

    An action matters only if it can help. An effect or axiom cannot be declined, so it matters
    if it can harm as well, and then so does whatever would keep it from firing.
    """
    owners, _ = program.rules.gathered()
    forced = owners != np.arange(len(owners))
    yield program.needs.size
    needs = pack(len(owners), *program.needs.gathered())
    yield program.changes.size
    rules, literals = program.changes.gathered()
    opposed = forced[rules]
    causes = pack(
        2 * program.atom_count,
        np.append(literals, literals[opposed] ^ 1),
        np.append(rules, rules[opposed]),
    )
    needed, kept = np.zeros(2 * program.atom_count, bool), np.zeros(len(owners), bool)
    literals = np.append(roots, [ALWAYS, NEVER])
    rules = program.updates.gathered()[0]  # Numbers are not traced: every update matters.
    while len(literals := _visit(needed, literals)) or len(rules):
        rules = np.append(rules, gather(causes, literals)[0])
        rules = _visit(kept, np.append(rules, owners[rules[forced[rules] & (owners[rules] >= 0)]]))
        yield len(rules)
        literals, positions = gather(needs, rules)
        literals = np.append(literals, literals[forced[rules][positions]] ^ 1)
        rules = rules[:0]
    return needed, kept


def _visit(seen: Array, items: Array) -> Array:
    """Mark items as seen, and return the distinct ones that were not."""
    news = np.sort(items[~seen[items]])
    seen[news] = True
    return news[np.append(True, news[1:] != news[:-1])] if len(news) else news


def _watchers(needs: Array, triggers: Array, action_count: int) -> Array:
    """List each action under the fact that it shares with the fewest other rules."""
    fact_count = triggers[0] - 1
    shares = np.diff(triggers[: fact_count + 1]).astype(np.int64) << 32
    wanted = needs[needs[0] : needs[action_count]]
    rarest = np.minimum.reduceat(shares[wanted] | wanted, needs[:action_count] - needs[0])
    return pack(fact_count, rarest & 0xFFFFFFFF, np.arange(action_count))


def _numerics(program: Program, rules: Array, comparisons: Array, costs: Array) -> Numerics:
    formulas = _lists(program.lengths.gathered()[0], program.tokens.gathered()[0])
    tokens = program.tokens.gathered()[0]
    tallies = np.ones(len(program.fluents), bool)
    tallies[tokens[(tokens >= 0) & (tokens & 1 == 0)] >> 1] = False
    updates = program.updates.gathered()
    updaters = rules[updates[0]]
    return Numerics(
        formulas=formulas,
        constants=program.constants.gathered()[0],
        comparisons=np.ascontiguousarray(comparisons.T).ravel(),
        updates=_lists(
            3 * np.bincount(updaters, minlength=rules.max() + 1 if len(tallies) else 0),
            updates[1:, updaters.argsort(kind="stable")].T.ravel(),
        ),
        costs=costs,
        tallies=tallies,
    )


def _lists(sizes: Array, members: Array) -> Array:
    starts = np.append(0, sizes.cumsum()) + len(sizes) + 1
    return np.concatenate([starts, members], dtype=np.int32)


def _starts(first: int, groups: Array, count: int) -> Array:
    """Return where each of `count` groups starts among sorted items numbered from `first`."""
    starts: Array = first + np.append(0, np.bincount(groups, minlength=count).cumsum())
    return starts.astype(np.int32)


def _numbering(chosen: Array, count: int) -> Array:
    """Return the position in `chosen` of each number below `count`; else, and for -1, -1."""
    numbers = np.full(count + 1, NONE, np.int32)
    numbers[chosen] = np.arange(len(chosen))
    return numbers


def _renamed(pairs: Array, rules: Array, facts: Array) -> tuple[Array, Array]:
    left, right = rules[pairs[0]], facts[pairs[1]]
    kept = (left >= 0) & (right >= 0)
    return left[kept], right[kept]


def restricted(task: Task, numerics: Numerics, actions: Array) -> tuple[Task, Numerics]:
    """Return a task with the same states, and only some of the actions, in rising order."""
    count, first_axiom = len(task.costs), task.strata[0]
    numbers = _numbering(actions, count)
    effects = count + np.flatnonzero(numbers[task.owner[count:first_axiom]] >= 0)
    rules = np.concatenate([actions, effects, np.arange(first_axiom, len(task.owner))])

    def chosen(lists: Array) -> Array:
        return _lists(lists[rules + 1] - lists[rules], gather(lists, rules)[0])

    needs, owner = chosen(task.needs), numbers[task.owner[rules]]
    triggers = pack(len(task.negation), *gather(task.needs, rules))
    task = task._replace(
        needs=needs,
        changes=chosen(task.changes),
        gives=chosen(task.gives),
        triggers=triggers,
        watchers=_watchers(needs, triggers, len(actions)),
        owner=owner,
        effects=_starts(len(actions), numbers[task.owner[effects]], len(actions)),
        strata=task.strata - np.int32(first_axiom - len(actions) - len(effects)),
        costs=task.costs[actions],
    )
    updates = chosen(numerics.updates) if len(numerics.tallies) else numerics.updates
    return task, numerics._replace(updates=updates, costs=numerics.costs[actions])
