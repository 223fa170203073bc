"""The report, in a browser."""

import json
import random
from pathlib import Path

from robots import DELIVER, library, robot

from ifalcon.runtime import read_trace

CARRY = "(:plan carry :goal (lies ?p ?r) :when (holding ?p) :body ((put ?p ?r)))"
WALK = "(:plan walk :goal (at ?b) :when (and (at ?a) (door ?a ?b)) :body ((move ?a ?b)))"
PLANS = DELIVER + CARRY + WALK
SAMPLE = Path(__file__).parents[1] / "samples" / "trace-v1.jsonl"


def record(bot, *goals):
    events = []
    bot.listen(events.append)
    for goal in goals:
        job = bot.achieve(goal)
        while not job.done:
            bot.step()
    return events


def delivery(**options):
    """Steps: start, greet, move, a grasp that slips, grasp, move, put, outcome."""
    bot, slips = robot(PLANS, **options)[0], [False, True]
    bot.does("grasp")(lambda *_: slips.pop(0))
    return record(bot, "(lies p1 office)")


def apprenticeship():
    teacher, _ = robot(PLANS)
    memory = teacher.remembers().memory
    record(teacher, "(holding p1)")
    pupil, _ = robot("", name="pupil", improvisers=(), learner="default")
    pupil.remembers(memory)
    return record(pupil, "(holding p1)", "(at hall)")  # The second goal has a plan by then.


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    return int(page.input_value("#number"))


def test_a_step_shows_its_intention_reasons_and_changes(visit):
    page = visit(delivery(), library(PLANS))

    assert press(page, "ArrowRight") == 3

    assert "(move hall lab)" in page.inner_text("#now")
    assert texts(page, "#tree code") == [
        *["(lies p1 office)"] * 2,
        *["(greet)", "(at lab)", "(move hall lab)"],
        *["(grasp p1 lab)", "(at office)", "(put p1 office)"],
    ]
    assert texts(page, "#tree .current code") == ["(move hall lab)"]
    assert texts(page, "#changes li") == ["\N{MINUS SIGN}(at hall)", "+(at lab)"]
    assert sorted(texts(page, "#why .chip")) == ["?a = hall", "?b = lab"]
    page.locator("#tree button", has_text="deliver").press("Enter")
    assert texts(page, "#why .rivals li") == ["carry(holding p1) does not hold"]


def test_the_beliefs_are_the_agents_own_in_whatever_order_steps_are_visited(visit):
    bot, _ = robot(PLANS)
    believed = []
    bot.after_action(lambda _: believed.append({f"({' '.join(a)})" for a in bot.beliefs.facts}))
    page = visit(record(bot, "(lies p1 office)"))

    for action in random.Random(0).sample(range(len(believed)), len(believed)):
        page.fill("#number", str(action + 2))
        page.keyboard.press("Enter")
        assert set(texts(page, "#beliefs li")) == believed[action] | {"(battery) = 50"}


def test_the_keyboard_reaches_every_step_and_view(visit):
    page = visit(delivery(), library(PLANS))

    keys = ["End", "ArrowRight", "ArrowLeft", "Home", "n", "Shift+ArrowRight", "p"]
    assert [press(page, key) for key in keys] == [8, 8, 7, 1, 4, 8, 4]
    assert "failed" in page.inner_text("#now")
    assert press(page, "/", *"put", "Enter", "Escape") == 7
    for key, view in zip("2341", ["library", "recalls", "learning", "run"], strict=True):
        press(page, key)
        assert page.locator(".view:visible").get_attribute("id") == view


def test_the_library_shows_a_plans_links_weights_and_gradient(visit):
    page = visit(delivery(), library(PLANS))

    page.locator("#why button", has_text="deliver").press("Enter")

    assert texts(page, "#graph button") == ["deliver 1×", "carry 0×", "walk 2×"]  # noqa: RUF001
    assert page.locator("#graph .chosen path").count() == 5  # A goal, a subgoal and three actions.
    assert texts(page, "#plan .pairs") == ["1, 0(lies ?p ?from)", "1, 0(lies ?p ?to)"]
    assert texts(page, "#plan .weight b")[1:] == ["1", "0.875", "0.75", "0.625", "0.5"]
    page.fill("#plan-filter", "door")
    page.locator("#graph button").press("Enter")
    page.get_by_text("Go to its next use").press("Enter")
    assert "(move hall lab)" in page.inner_text("#now")


def test_recalls_and_the_learning_curve_follow_the_chosen_agent(visit):
    events = apprenticeship()
    recall = next(event for event in events if event["event"] == "recall")
    page = visit(delivery() + events)

    press(page, "3")
    assert "Nothing was recalled" in page.inner_text("#recalls")
    page.select_option("#agent", "pupil")
    assert page.inner_text("#recalls h3") == "(move hall lab)"
    assert texts(page, "#recalls th")[2:] == [f"Episode {e['trace']}" for e in recall["episodes"]]

    page.get_by_role("button", name="Learning").click()
    assert texts(page, "#learning td .key") == ["2 recalled", "1 learned"]
    sizes = page.get_by_label("Plans in the library").locator("title").all_text_contents()
    assert sizes[:2] == ["0", "0"]
    assert int(sizes[2]) == page.evaluate("JSON.parse(data.textContent)[1].plans.length") > 0


def test_users_names_stay_text(visit):
    odd = "</script><img>$&<!--"
    events = json.dumps(delivery(name=odd) + apprenticeship())
    for name in ("deliver", "p1", "robot"):
        events = events.replace(name, odd)
    page = visit(json.loads(events), library(PLANS.replace("deliver", odd), odd))

    for agent, view in [(0, "run"), (0, "library"), (1, "recalls"), (1, "learning")]:
        page.select_option("#agent", index=agent)
        page.click(f"[data-view={view}]")
        assert odd in page.inner_text(f"#{view}")
        assert page.locator("img").count() == 0
    assert odd in page.title()


def test_a_trace_that_is_old_or_begins_and_ends_anywhere_can_be_stepped_through(visit):
    events = delivery()
    pieces = [read_trace(SAMPLE), events[:1], events[:5], events[:6], events[6:], events[9:-4]]
    page = visit([e | {"agent": n} for n, piece in enumerate(pieces) for e in piece])

    for agent in range(len(pieces)):
        page.select_option("#agent", index=agent)
        total = int(page.text_content("#total"))
        assert press(page, *"2341", "Home", *["ArrowRight"] * total) == total


def test_fifty_thousand_steps_and_a_deep_intention_keep_the_page_small(visit):
    events = delivery()
    attempt, plan, action = (
        next(e for e in events if e["event"] == kind) for kind in ("attempt", "plan", "action")
    )
    actions = [action | {"action": f"(greet guest{number})"} for number in range(50_000)]
    page = visit([attempt, *[plan] * 3000, *actions])

    assert press(page, "End") == 50_001
    page.get_by_text("levels between").press("Enter")
    assert press(page, "/", *"t31415", "Enter", "Escape") == 31_417
    press(page, "4")
    assert page.locator("*").count() < 2000
