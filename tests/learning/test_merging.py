import random
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import problems
import pytest
from click.testing import CliRunner
from random_plans import random_plan

import ifalcon
from ifalcon.cli import main
from ifalcon.experiments import bundled
from ifalcon.learning.equivalence import signature
from ifalcon.model.logic import Literal, ground, substitute
from ifalcon.plans.plan import Achieve, Do, Plan, Source

TASKS = [problems.problem("warehouse", size) for size in (5, 6, 7, 8)]


def library(*forms, domain="d"):
    return ifalcon.parse_library(f"(:library :version 1 :domain {domain})\n" + "\n".join(forms))


def disguised(plan, rng):
    """Return a plan with its variables renamed and its conjuncts shuffled."""
    names = dict(zip(("?x", "?y", "?z"), rng.sample(["?x", "?y", "?z", "?v"], 3), strict=True))

    def mixed(parts):
        return tuple(substitute(part, names) for part in rng.sample(parts, len(parts)))

    body = [
        Do(ground(s.atom, names)) if isinstance(s, Do) else Achieve(mixed(s.goal))
        for s in plan.body
    ]
    variables = tuple(v._replace(name=names[v.name]) for v in plan.variables[::-1])
    return Plan("other", mixed(plan.goal), mixed(plan.when), tuple(body), variables)


@pytest.mark.parametrize("seed", range(30))
def test_a_signature_ignores_names_and_the_order_of_conjuncts(seed):
    rng = random.Random(seed)
    plan = random_plan(rng, "plan")

    assert signature(disguised(plan, rng)) == signature(plan)
    assert signature(replace(plan, body=(*plan.body, Achieve(())))) != signature(plan)


def test_signatures_agree_with_trying_every_renaming():
    rng, names = random.Random(0), ["?a", "?b", "?c", "?d"]
    renamings = [dict(zip(names, each, strict=True)) for each in permutations(names)]
    pairs = set()
    for _ in range(400):
        atoms = {("link", *rng.choices(names, k=2)) for _ in range(rng.randint(1, 5))}
        plain = min(tuple(sorted(ground(atom, each) for atom in atoms)) for each in renamings)
        pairs.add((plain, signature(Plan("p", when=tuple(map(Literal, sorted(atoms)))))))

    assert len(pairs) == len({plain for plain, _ in pairs}) == len({fast for _, fast in pairs})


@pytest.mark.parametrize(
    ("one", "other", "count"),
    [
        (":when (exists (?a) (p ?a ?x)) :body ()", ":when (exists (?x) (p ?x ?a)) :body ()", 1),
        (":when (or (p) (= ?x k)) :body ()", ":when (or (= k ?y) (p)) :body ()", 1),
        (":body ((go ?x ?y))", ":body ((go ?x ?x))", 2),
        (":vars (?x - car) :body ((go ?x))", ":body ((go ?x))", 2),
        (":body ((go) (stop))", ":body ((stop) (go))", 2),
        (":goal (p) :body ()", ":when (p) :body ()", 2),
    ],
)
def test_only_equal_plans_become_one(one, other, count):
    merger = ifalcon.merge_libraries([library(f"(:plan a {each})") for each in (one, other)])

    assert len({plan.name for plan in merger.library}) == count


def test_records_add_up_and_comments_stay():
    one = "; mine\n(:plan a :body ((go ?x)) :origin learned :utility 0.2 :successes 1 :steps 2)"
    other = "; yours\n(:plan b :body ((go ?y)) :utility 0.7 :successes 3 :failures 1 :steps 6)"

    (plan,) = ifalcon.merge_libraries([library(one), library(other)]).library

    assert (plan.name, plan.record, plan.comment) == ("a", (4, 1, 5), "mine\nyours")
    assert (plan.origin, plan.utility) == (Source.WRITTEN, pytest.approx(0.6))


def test_alternatives_within_one_library_are_no_conflict_but_across_two_they_are():
    ways = [f"(:plan by-{way} :goal (at ?x) :body (({way} ?x)))" for way in ("bus", "foot")]

    within = ifalcon.merge_libraries([library(*ways), library(ways[0])])
    across = ifalcon.merge_libraries([library(way) for way in ways])

    assert within.conflicts == []
    assert [conflict.settled for conflict in across.conflicts] == [False]
    assert len(across.library) == 2


def contrary():
    good = problems.library("warehouse")
    turned = [replace(order, first=order.then, then=order.first) for order in good.orders]
    return good, ifalcon.Library("warehouse", (), turned)


def test_rehearsal_settles_contradicting_orders():
    good, bad = contrary()

    merger = ifalcon.merge_libraries([bad, good], TASKS)

    assert merger.library.orders == good.orders
    assert merger.conflicts
    assert all(conflict.settled for conflict in merger.conflicts)


def test_rehearsal_drops_a_rival_that_does_not_work():
    good = problems.library("warehouse")
    last = [plan for plan in good if plan.goal[0].atom[0] == "on"]
    plans = [plan for plan in good if plan not in last[:-1]]
    broken = replace(last[-1], name="hasty", body=last[-1].body[-1:], comment="an idea")
    sides = [ifalcon.Library("warehouse", each, good.orders) for each in ([broken], plans)]

    merger = ifalcon.merge_libraries(sides, TASKS)

    assert list(merger.library) == plans
    assert "rehearsal drops plan 'hasty'" in str(merger.conflicts[0])
    assert merger.library.comment == "an idea"


def test_nothing_is_dropped_when_time_runs_out():
    good, bad = contrary()

    merger = ifalcon.merge_libraries([bad, good], TASKS, time_limit=0)

    assert len(merger.library.orders) == 2 * len(good.orders)
    assert not any(conflict.settled for conflict in merger.conflicts)


def test_learning_again_adds_no_equal_plan():
    known = problems.library("warehouse")
    text = ifalcon.format_library(known).replace("?", "?my-")

    extended = ifalcon.learn(TASKS, ifalcon.parse_library(text)).library

    assert ifalcon.merge_libraries([extended]).duplicates == 0


@pytest.fixture
def merge(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, each in zip(("good", "bad"), contrary(), strict=True):
        ifalcon.write_library(each, name)
    return lambda line: CliRunner().invoke(main, ["merge", *line.split()], catch_exceptions=False)


def test_the_command_reports_conflicts_or_settles_them(merge):
    Path("domain.pddl").write_text(bundled.domain_text("warehouse"))
    Path("p.pddl").write_text(bundled.problem_text("warehouse", 8))

    reported = merge("good bad --output all")
    settled = merge("bad good p.pddl --domain domain.pddl --output bad")

    assert (reported.exit_code, settled.exit_code) == (0, 0)
    assert "conflict: the order of" in reported.stderr
    assert "settled: the order of" in settled.stderr
    assert len(ifalcon.read_library("all").orders) > len(ifalcon.read_library("bad").orders)


def test_the_output_replaces_nothing_but_a_library(merge):
    Path("domain.pddl").write_text(text := bundled.domain_text("warehouse"))

    result = merge("good --output domain.pddl")

    assert (result.exit_code, Path("domain.pddl").read_text()) == (2, text)
    assert merge("good --output bad").exit_code == 0


@pytest.mark.parametrize("options", ["p.pddl", "--domain d.pddl", "d.pddl --domain d.pddl"])
def test_rehearsal_needs_a_domain_and_a_problem(merge, options):
    result = merge(f"good --output all {options}")

    assert (result.exit_code, "Rehearsal needs both" in result.stderr) == (2, True)


def test_a_library_counts_once_even_if_it_is_the_output_or_named_twice(merge):
    before = [plan.record.successes for plan in ifalcon.read_library("good")]
    Path("copy").write_text(Path("good").read_text())

    merge("copy good ./copy --output good")

    assert [p.record.successes for p in ifalcon.read_library("good")] == [2 * n for n in before]


def test_libraries_of_two_domains_are_refused(merge):
    ifalcon.write_library(library(), "other")

    result = merge("good other --output all")

    assert (result.exit_code, Path("all").exists()) == (2, False)
    assert "other: this library is for the domain 'd', not 'warehouse'" in result.stderr
