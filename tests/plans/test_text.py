from pathlib import Path
from random import Random

import pytest
from random_plans import COMMENTS, random_parts, random_plan

from ifalcon.art.channel import Channel
from ifalcon.errors import InputError
from ifalcon.model.logic import Literal
from ifalcon.plans import reading
from ifalcon.plans.library import Channels, Library
from ifalcon.plans.plan import Achieve, Do, GoalOrder, Plan, Record, Source
from ifalcon.plans.store import read_library
from ifalcon.plans.text import format_library, format_plan, parse_library, parse_plans

SAMPLE = Path(__file__).parents[1] / "samples" / "library-v1.plans"
HEADER = "(:library :version 1 :domain d)\n"


def contents(library):
    orders = [(order, order.origin, order.comment) for order in library.orders]
    return library.domain, library.comment, library.channels, list(library), orders


def test_the_sample_of_version_1_opens():
    library = read_library(SAMPLE)
    deliver, embark, refuel = library

    assert (library.domain, library.channels.critic.contribution) == ("ferry", 0.5)
    assert deliver.goal == (Literal(("at", "?car", "?to")),)
    assert deliver.body[::2] == (Achieve((Literal(("on", "?car")),)), Do(("debark", "?car", "?to")))
    assert (deliver.origin, deliver.utility, deliver.record) == ("learned", 0.8, Record(10, 1, 3.2))
    assert (embark.origin, refuel.goal, len(library.orders)) == ("written", (), 1)
    assert format_library(library) == SAMPLE.read_text()


@pytest.mark.parametrize("seed", range(30))
def test_a_library_reads_back_exactly(seed):
    rng = Random(seed)
    plans = [random_plan(rng, f"plan-{number}") for number in range(8)]
    first, then = Literal(("p", "?x")), Literal(("q", "?x"), False)
    order = GoalOrder(first, then, random_parts(rng, 2), Source.LEARNED, rng.choice(COMMENTS))
    channels = Channels(desires=Channel(0.5, 0.1, 3, rng.random()), critic=Channel())
    library = Library("d", plans, [order], channels, rng.choice(COMMENTS))

    assert contents(parse_library(format_library(library))) == contents(library)


def test_defaults_are_left_out():
    assert format_plan(Plan("idle", body=(Do(("wait",)),))) == "(:plan idle\n  :body ((wait)))"


def test_a_comment_stays_with_its_form_wherever_it_is_written():
    library = parse_library(f"""; top
        {HEADER}
        ;; Above A
        (:plan a ; inside
          :body ((go))) ; beside
        (:plan b :body ((go))) (:order :first (p) :then (q)) ; last on the line
        ; the end""")

    assert [plan.comment for plan in library] == ["; Above A\ninside\nbeside", ""]
    assert (library.orders[0].comment, library.comment) == ("last on the line", "top\nthe end")
    assert ";; Above A\n; inside\n; beside\n(:plan a" in format_library(library)


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_case_line_ends_and_a_byte_order_mark_do_not_matter(ending):
    text = SAMPLE.read_text()
    lines = (line if line.startswith(";") else line.upper() for line in text.splitlines())

    assert format_library(parse_library("\ufeff" + ending.join(lines))) == text


def test_plans_can_be_read_without_a_header():
    plans, orders = parse_plans("; mine\n(:plan a :body ((go))) (:order :first (p) :then (q))")

    assert plans == [Plan("a", body=(Do(("go",)),), comment="mine")]
    assert orders == [GoalOrder(Literal(("p",)), Literal(("q",)))]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("", 1, "the library is empty"),
        ("(define (domain d))", 1, "this is a PDDL file"),
        ("(:plan a :body ())", 1, "expected (:library :version 1 :domain NAME)"),
        ("(:library :domain d)", 1, "expected (:library :version 1"),
        ("(:library :novelty x :version 2 :domain d)", 1, "upgrade ifalcon"),
        ("(:library :version 1 :domain d\n:critic (:vigilance 2))", 2, "from 0 to 1"),
        (HEADER + "(:plan a :body ())\n(:plan A :body ())", 3, "the one on line 2"),
        (HEADER + "(:plan a :when (and (p) (not (p))) :body ())", 2, "(p) both true and false"),
        (HEADER + "(:plan a\n:gaol (p) :body ())", 3, "did you mean ':goal'?"),
        (HEADER + "(:plan a\n:precondition (p) :body ())", 3, "write :when"),
        (HEADER + "(:plans a :body ())", 2, "did you mean ':plan'?"),
        (HEADER + "(:plan :goal (p) :body ())", 2, "the plan's name"),
        (HEADER + "(:plan a :goal (p))", 2, "has no :body"),
        (HEADER + "(:plan a :body\n(go ?x))", 3, "a body is a list"),
        (HEADER + "(:plan a :body ((acheive (p))))", 2, "did you mean 'achieve'?"),
        (HEADER + "(:plan a :body ((achieve (p) (q))))", 2, "join several goals"),
        (HEADER + "(:plan a :body ()\n:utility 1.5)", 3, "from 0 to 1"),
        (HEADER + "(:plan a :body () :utility 0,5)", 2, "like 12 or 0.5"),
        (HEADER + "(:plan a :body () :failures 0.5)", 2, "whole numbers"),
        (HEADER + "(:plan a :body () :origin found)", 2, "'written' or 'learned'"),
        (HEADER + "(:plan a :body ((go))\n(:plan b :body ())", 2, "never closed"),
        (HEADER + "(:order :first (p))", 2, "one literal after :then"),
        (HEADER + "(:plan a :when " + "(not " * 10**5, 2, "nested more than"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_errors_say_where_and_how_to_mend(text, line, message):
    with pytest.raises(InputError) as caught:
        parse_library(text, "my.plans")

    assert caught.value.position == ("my.plans", line)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        " " * ((reading.MAX_MEGABYTES << 20) + 1),
        "(:order)" * (reading.MAX_PLANS + 1),
        "(:plan a :body () :when (and" + "".join(f"(p{n})" for n in range(1001)) + "))",
    ],
    ids=["size", "plans", "context"],
)
def test_input_past_a_limit_is_refused(text):
    with pytest.raises(InputError, match="at most"):
        parse_library(HEADER + text)
