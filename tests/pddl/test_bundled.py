import pytest
from judge import assert_valid

from ifalcon.errors import InputError
from ifalcon.experiments import bundled
from ifalcon.model.logic import required_literals
from ifalcon.model.validation import validate
from ifalcon.pddl import format_plan, parse_domain, parse_problem


def pairs(atoms, predicate):
    return [atom[1:] for atom in atoms if atom[0] == predicate]


def restack(facts, goals):
    """Put every crate on the floor, then build each stack from its pallet up."""
    above = {below: crate for crate, below in pairs(facts, "on")}
    wanted = {below: crate for crate, below in pairs(goals, "on")}

    def stacks(above):
        links = [(crate, below) for below, crate in above.items() if below not in above.values()]
        for crate, _ in links:
            links += [(above[crate], crate)] if crate in above else []
        return links

    for crate, below in reversed(stacks(above)):
        yield from [("lift", crate, below), ("lower-to-floor", crate)]
    for crate, below in stacks(wanted):
        yield from [("lift-from-floor", crate), ("lower", crate, below)]


def deliver(facts, goals):
    """Carry the parcels one at a time with the first robot."""
    robot, tray = pairs(facts, "has-tray")[0]
    here, origins = dict(pairs(facts, "robot-in"))[robot], dict(pairs(facts, "parcel-in"))
    for parcel, destination in pairs(goals, "parcel-in"):
        for action, room in (("collect", origins[parcel]), ("hand-over", destination)):
            routes = {here: []}
            for _ in facts:
                for one, other in pairs(facts, "door") if room not in routes else ():
                    if one in routes:
                        routes.setdefault(other, [*routes[one], ("go", robot, one, other)])
            yield from [*routes[room], (action, robot, parcel, tray, room)]
            here = room


def solved(name, size, seed):
    texts = bundled.domain_text(name), bundled.problem_text(name, size, seed)
    problem = parse_problem(texts[1], parse_domain(texts[0]))
    goals = [literal.atom for literal in required_literals(problem.goal)]
    assert len(goals) == size
    return (
        texts,
        problem,
        list({"warehouse": restack, "courier": deliver}[name](problem.facts, goals)),
    )


@pytest.mark.parametrize("name", bundled.NAMES)
@pytest.mark.parametrize("size", [1, 2, 3, 10, 60])
def test_problems_are_solvable_and_not_yet_solved(name, size):
    for seed in range(5):
        _, problem, plan = solved(name, size, seed)

        assert validate(problem, plan)
        assert not validate(problem, [])


@pytest.mark.parametrize("name", bundled.NAMES)
def test_an_outside_judge_reads_the_domains_as_we_do(name):
    texts, _, plan = solved(name, 4, 0)

    assert_valid(*texts, format_plan(plan, len(plan)))


@pytest.mark.parametrize("name", bundled.NAMES)
def test_the_seed_decides_the_problem(name):
    first, again, other = (solved(name, 8, seed)[1].facts for seed in (1, 1, 2))

    assert first == again != other


@pytest.mark.parametrize(("name", "size"), [("../warehouse", 3), ("courier", 0)])
def test_an_unknown_name_or_an_empty_size_is_refused(name, size):
    with pytest.raises(InputError):
        bundled.problem_text(name, size)
