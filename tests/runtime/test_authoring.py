import pytest
from robots import library

from ifalcon import Agent, DomainBuilder, InputError, parse_domain
from ifalcon.authoring import achieve, exists, forall, same, when

TEXT = """
(define (domain cart) (:types room) (:constants dock - room)
  (:predicates (at ?a - room) (dirty ?x1 - room) (untidy))
  (:functions (battery) (far ?x1 ?x2 - room))
  (:derived (untidy) (exists (?a - room) (dirty ?a)))
  (:action move :parameters (?a ?b - room)
    :precondition (and (at ?a) (not (= ?a ?b)) (>= (battery) (* 2 (far ?a ?b))))
    :effect (and (not (at ?a)) (at ?b) (decrease (battery) (* 2 (far ?a ?b)))))
  (:action charge :precondition (or (at dock) (= (battery) 0))
    :effect (and (assign (battery) 10) (forall (?a - room) (when (at ?a) (not (dirty ?a)))))))
"""
PLAN = """(:plan tidy :vars (?b - room) :goal (not (dirty ?b))
            :body ((achieve (at ?b)) (charge)) :utility 0.5)"""


@pytest.fixture
def cart():
    model = DomainBuilder("cart")
    room = model.type("room")
    a, b = room("a"), room("b")
    model.constants(room, "dock")
    at, dirty = model.predicate("at", a), model.predicate("dirty", room)
    model.derived("untidy", holds=exists(a, dirty(a)))
    battery, far = model.function("battery"), model.function("far", room, room)
    needs = [at(a) & ~same(a, b), battery() >= 2 * far(a, b)]
    effects = [~at(a), "(at ?b)", battery().decrease(2 * far(a, b))]
    model.action("move", a, b, needs=needs, effects=effects)
    effects = [battery().assign(10), forall(a, when(at(a), ~dirty(a)))]
    charge = model.action("charge", needs=at("dock") | battery().equals(0), effects=effects)
    model.plan("tidy", goal=~dirty(b), body=[achieve(at(b)), charge()], utility=0.5)
    return model, at, battery, far


def test_python_gives_the_same_model_and_plans_as_text(cart):
    assert cart[0].domain() == parse_domain(TEXT)
    assert list(cart[0].library()) == list(library(PLAN, "cart"))


def test_look_ahead_charges_before_a_trip_that_the_battery_would_not_last(cart):
    model, at, battery, far = cart
    facts = {at("dock"): True, battery(): 3, far("dock", "lab"): 4}
    bot = Agent(model.domain(), objects={"room": "lab"}, facts=facts, simulated=True)
    assert bot.run_sync(bot.achieve(at("lab"))).actions == 2
    assert bot.reading(battery()) == 2


def test_an_error_names_the_declaration(cart):
    model, at, *_ = cart
    model.action("jump", effects=at())
    with pytest.raises(InputError, match=r"in \(:action jump \.\.\.\): 'at' takes 1 argument"):
        model.domain()


def test_pythons_own_logic_is_refused_and_not_misread(cart):
    model, at, battery, _ = cart
    with pytest.raises(TypeError, match="use &"):
        at("dock") and at("lab")
    with pytest.raises(InputError, match="equals"):
        model.action("rest", needs=battery() == 0)


def test_a_declaration_stands_for_its_name():
    model = DomainBuilder("lamps")
    lamp = model.type("lamp")
    x, lit = lamp("x"), model.predicate("lit", lamp)
    light = model.action("light", x, effects=lit(x))
    model.plan("light", goal=lit(x), body=light(x))
    bot, burning = Agent(model.domain(), model.library(), objects={lamp: ["a", "b"]}), []
    bot.observe(lit("b"))
    bot.does(light)(burning.append)
    bot.senses(lambda: map(lit, burning), complete=[lit])
    assert bot.run_sync(bot.achieve(lit("a")))
    assert bot.query([lit(x), ~lit("b")]) == [{"?x": "a"}]
