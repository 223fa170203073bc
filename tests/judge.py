"""A validator that we did not write: unified-planning's.

It reads neither derived predicates, `either` nor actions that share a name, and it takes about a
millisecond a step, so give it small problems. What it cannot read raises; it never passes.
"""

import warnings
from functools import lru_cache
from pathlib import Path

from unified_planning.engines import SequentialPlanValidator, ValidationResultStatus
from unified_planning.io import PDDLReader


def judge(domain, problem, plan_text):
    """Return unified-planning's `ValidationResult`. Domain and problem are paths or PDDL text."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        task = _task(_text(domain), _text(problem))
        validator = SequentialPlanValidator()
        validator.skip_checks = True  # Its check of features refuses some that it can simulate.
        return validator.validate(task, PDDLReader().parse_plan_string(task, plan_text))


def is_valid(domain, problem, plan_text):
    return judge(domain, problem, plan_text).status is ValidationResultStatus.VALID


def assert_valid(domain, problem, plan_text):
    result = judge(domain, problem, plan_text)
    messages = [entry.message for entry in result.log_messages or ()]
    assert result.status is ValidationResultStatus.VALID, f"{result.reason}: {messages}"


def _text(source):
    return source if isinstance(source, str) and "(" in source else Path(source).read_text("utf-8")


@lru_cache(maxsize=16)
def _task(domain_text, problem_text):
    return PDDLReader().parse_problem_string(domain_text, problem_text)
