"""Travel: predicates that say where something is, and the actions that do nothing but change it."""

from functools import lru_cache
from typing import NamedTuple

from ifalcon.model.domain import Action, Domain
from ifalcon.model.logic import TRUE, Atom, Literal, is_variable, required_literals


class Move(NamedTuple):
    """An action that trades the atom `source` for `target`, and at most leaves marks on them."""

    action: Action
    source: Atom
    target: Atom


class Position(NamedTuple):
    """A predicate that moves change. The terms at `owner` say whose position an atom gives."""

    owner: tuple[int, ...]
    moves: tuple[Move, ...]

    def traveller(self, atom: Atom) -> Atom:
        return (atom[0], *(atom[place] for place in self.owner))


@lru_cache(maxsize=64)
def positions(domain: Domain) -> dict[str, Position]:
    """Return the predicates that some action moves."""
    moves: dict[str, list[Move]] = {}
    for move in filter(None, map(_as_move, domain.actions)):
        moves.setdefault(move.source[0], []).append(move)
    return {
        predicate: Position(
            tuple(
                place
                for place in range(1, len(group[0].source))
                if all(move.source[place] == move.target[place] for move in group)
            ),
            tuple(group),
        )
        for predicate, group in moves.items()
    }


def _as_move(action: Action) -> Move | None:
    changes = [effect.change for effect in action.effects]
    literals = [change for change in changes if isinstance(change, Literal)]
    if len(literals) < len(changes) or any(
        e.condition != TRUE or e.variables for e in action.effects
    ):
        return None
    for source, positive in required_literals(action.precondition):
        if positive and Literal(source, False) in literals:
            for target in (atom for atom, added in literals if added and atom[0] == source[0]):
                marks = [atom for atom, _ in literals if atom not in (source, target)]
                if target != source and all(_marks_one_end(mark, source, target) for mark in marks):
                    return Move(action, source, target)
    return None


def _marks_one_end(mark: Atom, source: Atom, target: Atom) -> bool:
    """Return whether a side effect is about the place left or the one reached, and nothing else."""
    variables = set(filter(is_variable, mark))
    return (variables <= set(source)) != (variables <= set(target))
