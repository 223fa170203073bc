from xml.etree import ElementTree

import robots

import ifalcon
from ifalcon.memory import Memory

ODD = "<b>$x$&amp"


def shown(thing):
    """Return the text of a display's paragraphs, and of its tables' rows."""
    root = ElementTree.fromstring(f"<div>{thing._repr_html_()}</div>")
    assert {each.tag for each in root.iter()} <= {
        *["div", "p", "table", "thead", "tbody", "tr", "th", "td"]
    }
    assert all("mathjax_ignore" in each.get("class") for each in root.iter() if each.text)
    rows = [[cell.text for cell in row] for row in root.iterfind("table/tbody/tr")]
    return [each.text for each in root.iter("p")], rows


def lamps(count, effect="(lit ?lamp)"):
    domain = f"""(define (domain lamps) (:predicates (lit ?lamp))
        (:action {ODD} :parameters (?lamp) :effect {effect}))"""
    names = [f"l{number}" for number in range(count)]
    goal = " ".join(f"(lit {name})" for name in names)
    problem = f"""(define (problem p) (:domain lamps) (:objects {" ".join(names)})
        (:init) (:goal (and {goal})))"""
    return ifalcon.parse_problem(problem, ifalcon.parse_domain(domain))


LIGHT = f"(:plan light :goal (lit ?lamp) :body (({ODD} ?lamp)))"


def test_a_solution_shows_its_first_steps_and_counts_the_rest():
    solution = ifalcon.solve(lamps(130), robots.library(LIGHT, "lamps"))

    paragraphs, rows = shown(solution)

    assert paragraphs == [
        "Solved at a cost of 130. Steps: 130 from plans, 0 from search",
        "and 30 more",
    ]
    assert rows == [[str(n), str(s), "written"] for n, s in enumerate(solution.steps[:100], 1)]
    assert len(repr(solution)) < 100  # A notebook stores this too.


def test_a_solution_with_no_plan_says_why():
    assert shown(ifalcon.solve(lamps(1, "(not (lit ?lamp))"))) == (["Unsolvable"], [])


def test_a_library_shows_its_plans_and_orders():
    library = robots.library(
        f"""(:plan {ODD} :vars (?p - parcel) :goal (holding ?p) :when (lies ?p ?r)
              :body ((achieve (at ?r)) (grasp ?p ?r)))
            (:order :first (rang) :then (greeted))"""
    )

    paragraphs, (plan, order) = shown(library)

    assert paragraphs == ["Plans for robot"]
    context, body = "(lies ?p ?r)\n?p - parcel", "(achieve (at ?r))\n(grasp ?p ?r)"
    assert plan[:4] == [ODD, "(holding ?p)", context, body]
    assert order[:2] == ["(rang)", "(greeted)"]
    assert shown(next(iter(library))) == ([], [plan])


def test_a_job_shows_each_action_and_a_long_goal_is_cut():
    problem = lamps(150)
    agent = ifalcon.Agent(problem, robots.library(LIGHT, "lamps"), simulated=True)
    job = agent.achieve(problem.goal)

    _, [[goal, state, actions, *_]] = shown(agent.run_sync(job))

    assert (len(goal), goal[-1], state, actions) == (1001, "…", "succeeded", "150")
    assert sum(row[1] == "done" for row in shown(job)[1]) == 150


def test_a_recall_shows_its_guess_and_its_evidence():
    memory = Memory()
    memory.add({"colour": "red"}, ODD)

    paragraphs, [row] = shown(memory.recall({"colour": "red"}))

    assert ODD in paragraphs[0]
    assert row[2:4] == ["100.0%", ODD]
