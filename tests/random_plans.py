"""Seeded random plans that use every part of the plan language."""

from ifalcon.model.logic import Comparison, Exists, Fluent, ForAll, Literal, Or, Variable
from ifalcon.plans.plan import Achieve, Do, Plan, Record, Source

TERMS = ["?x", "?y", "?z", "k", "façade"]
COMMENTS = ["", "why (not", "two\n\n  lines", "; a heading", "(:plan old :body ())", "Ünï Code ?x"]


def random_atom(rng, names):
    return (rng.choice(names), *rng.choices(TERMS, k=rng.randrange(4)))


def random_parts(rng, most):
    atoms = dict.fromkeys(random_atom(rng, "pqr") for _ in range(rng.randint(0, most)))
    parts = [Literal(atom, rng.random() < 0.7) for atom in atoms]
    inner = Literal(("s", "?w", rng.choice(TERMS)), rng.random() < 0.5)
    compound = [
        Or((Literal(("t",)), Literal(("=", "?x", "k"), False))),
        rng.choice([Exists, ForAll])((Variable("?w", ("a", "b")),), inner),
        Comparison(rng.choice(["<", "!=", ">="]), Fluent(("f", "?x")), rng.uniform(-9, 9)),
    ]
    parts += [part for part in compound if rng.random() < 0.15]
    return tuple(rng.sample(parts, len(parts)))


def random_plan(rng, name, length=None):
    steps = [Do(random_atom(rng, ["go", "achieve"])) for _ in range(3)]
    steps += [Achieve(random_parts(rng, 12)) for _ in range(2)]
    kinds = [("a",), ("object",), ("a", "b")]
    return Plan(
        name,
        goal=random_parts(rng, 3),
        when=random_parts(rng, 15),
        body=tuple(rng.choices(steps, k=rng.randrange(9) if length is None else length)),
        variables=tuple(Variable(v, rng.choice(kinds)) for v in TERMS[: rng.randrange(4)]),
        utility=rng.choice([0, 1, 1e-9, rng.random()]),
        origin=rng.choice([Source.WRITTEN, Source.LEARNED]),
        record=Record(rng.randrange(3), rng.randrange(3), rng.choice([0, 4, rng.uniform(0, 99)])),
        comment=rng.choice(COMMENTS),
    )
