"""Plan libraries: read, written, shown, checked and run."""

from fuzz.pddl import CONDITION, TASK
from fuzz.readers import Reader, forms, reread
from ifalcon import Agent
from ifalcon.cli.plans import describe_library
from ifalcon.plans.check import check_library
from ifalcon.plans.text import format_library, parse_library

LIBRARY = f"""(:library :version 1 :domain d :critic (:vigilance 0.5))
  (:order :first (p ?x) :then (not (p ?y)) :when (q ?x ?y) :origin learned)
  (:plan one :vars (?x - c) :goal (p ?x) :when (and (q ?x ?y) {CONDITION})
    :body ((achieve (and (r) (p ?y))) (m ?x)) :utility 0.5 :successes 2 :steps 1.5)
  (:plan two :goal (r) :body ((achieve (p k)) (m ?z) (achieve (r)))) ; comment"""


def check(text):
    library = parse_library(text)
    written = format_library(library)
    assert format_library(reread(parse_library, written)) == written
    assert list(describe_library(library))
    check_library(library, TASK.domain)
    agent = Agent(TASK, library, simulated=True, improvisers=())
    agent.achieve("(and (r) (p j))")
    for _ in range(5):
        agent.step()


KEYS = ":beliefs :desires :choice :contribution :learning-rate :failures written 0 (achieve (s ?x))"
READERS = [Reader(check, LIBRARY, forms(f"{LIBRARY} {KEYS}"))]
