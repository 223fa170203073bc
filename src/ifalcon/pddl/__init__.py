"""PDDL text to the model and back, with located errors."""

from ifalcon.pddl.domains import parse_domain, read_domain
from ifalcon.pddl.formulas import parse_condition
from ifalcon.pddl.plans import Step, format_plan, parse_plan, read_plan
from ifalcon.pddl.problems import parse_problem, read_problem
from ifalcon.pddl.writing import format_domain, format_problem

__all__ = [
    "Step",
    "format_domain",
    "format_plan",
    "format_problem",
    "parse_condition",
    "parse_domain",
    "parse_plan",
    "parse_problem",
    "read_domain",
    "read_plan",
    "read_problem",
]
