"""An agent is handed six Python functions, two of them flaky, and learns the workflow by itself.

python examples/tool_workflow.py [--seed N] [--show-plans]
"""

import argparse
import inspect
import random
from collections import Counter

import ifalcon
from ifalcon.pddl import format_domain

TOOLS = ["log_in", "log_out", "download", "clean", "summarise", "publish"]


class Office:
    """The tools. They know nothing of the agent, and raise if they are called out of turn."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.session = None
        self.raw, self.cleaned, self.summaries, self.published = {}, {}, {}, {}

    def log_in(self):
        self.session = "token"

    def log_out(self):
        self.session = None

    def download(self, survey):
        self._connect()
        self.raw[survey] = [self.rng.choice([None, 1, 2, 3, 4, 5]) for _ in range(50)]

    def clean(self, survey):
        self.cleaned[survey] = [score for score in self.raw.pop(survey) if score is not None]

    def summarise(self, survey):
        self.summaries[survey] = Counter(self.cleaned[survey])

    def publish(self, survey):
        self._connect()
        self.published[survey] = self.summaries[survey]

    def _connect(self):
        if self.session is None:
            raise PermissionError("log in first")
        if self.rng.random() < 0.3:
            raise TimeoutError("the server did not answer")


def make_agent(office, seed):
    """Name the tools and the facts that can be seen. What links them is left to be learned."""
    stores = {
        "raw": office.raw,
        "cleaned": office.cleaned,
        "summarised": office.summaries,
        "published": office.published,
    }
    builder = ifalcon.DomainBuilder("office")
    survey = builder.type("survey")
    builder.predicate("online")
    for name in stores:
        builder.predicate(name, survey)
    for name in TOOLS:
        builder.action(name, *map(survey, inspect.signature(getattr(office, name)).parameters))

    def sense():
        facts = [(name, each) for name, store in stores.items() for each in store]
        return [*facts, ("online",)] if office.session else facts

    agent = ifalcon.Agent(builder.domain(), seed=seed, retries=12)
    for name in TOOLS:
        agent.does(name)(getattr(office, name))
    agent.explores(sense)
    return agent


def publish(agent, office, survey):
    """Have the agent publish a new survey, starting with no session."""
    office.log_out()
    agent.declare(survey, "survey")
    return agent.run_sync(agent.achieve(f"(published {survey})"))


def run(seed):
    """Return the agent, and for each survey its outcome and the calls by source."""
    office = Office(seed)
    agent, sources, results = make_agent(office, seed), [], []
    agent.listen(lambda event: event["event"] == "action" and sources.append(event["source"]))
    for number in range(1, 9):
        if number == 5:
            agent.explorer.freeze()  # From now on, what it works out becomes plans.
        sources.clear()
        results.append((publish(agent, office, f"survey-{number}"), Counter(sources)))
    return agent, results


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show-plans", action="store_true", help="print what was learned")
    options = parser.parse_args()

    agent, results = run(options.seed)
    if options.show_plans:
        print(format_domain(agent.explorer.domain), ifalcon.format_library(agent.library), sep="\n")
    for outcome, sources in results:
        calls = ", ".join(f"{count} {source}" for source, count in sources.items())
        print(f"{outcome.goal} {outcome.state}. Calls: {calls}")


if __name__ == "__main__":
    main()
