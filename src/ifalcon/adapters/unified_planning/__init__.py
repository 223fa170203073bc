"""A one-shot planner for unified-planning."""

from ifalcon.errors import needs_extra

with needs_extra("up"):
    from ifalcon.adapters.unified_planning.engine import Planner, register
    from ifalcon.adapters.unified_planning.translation import convert

__all__ = ["Planner", "convert", "register"]
