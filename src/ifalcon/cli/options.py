"""Options that several commands share."""

import math
from typing import Any

import click


class _Amount(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        amount = super().convert(value, param, ctx)
        if math.isnan(amount):
            self.fail(f"{value} is not a number.", param, ctx)
        return amount


AMOUNT = _Amount(min=0)

library = click.option("--library", "library_path", metavar="FILE", help="A plan library to use.")
plan_file = click.option("--plan-file", metavar="FILE", help="Write the plan here too.")
time_limit = click.option("--time-limit", type=AMOUNT, metavar="S", help="Stop after S seconds.")
memory_limit = click.option(
    "--memory-limit", type=AMOUNT, metavar="MB", help="Stop before the process outgrows MB."
)
improve = click.option(
    "--improve",
    type=AMOUNT,
    default=0,
    metavar="S",
    help="Spend up to S more seconds on finding a cheaper plan.",
)
seed = click.option("--seed", type=int, default=0, metavar="N", help="Decides ties. [default: 0]")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
