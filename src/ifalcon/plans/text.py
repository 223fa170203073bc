"""The text of a library: one format for written and learned plans (docs/plans.md)."""

from ifalcon.plans.layout import format_library, format_order, format_plan
from ifalcon.plans.reading import parse_library, parse_plans

__all__ = ["format_library", "format_order", "format_plan", "parse_library", "parse_plans"]
