"""`ifalcon reproduce houses`: the house prices of the episodic memory paper."""

import click

from ifalcon.cli.table_options import categorical_option, decimal_option, load_examples
from ifalcon.experiments import houses
from ifalcon.memory.display import brief
from ifalcon.memory.literal import absolute, signed


@click.command("houses")
@click.option("--data", metavar="FILE", help="A CSV file to use in place of generated houses.")
@click.option("--target", metavar="COLUMN", help="The column of that file to answer.")
@categorical_option
@decimal_option
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
def command(
    data: str | None,
    target: str | None,
    categorical: tuple[str, ...],
    decimal: str | None,
    seed: int,
) -> None:
    """Work through the paper's Table 1, then compare the memory with the paper's network."""
    if (data is None) != (target is None):
        raise click.UsageError("--data and --target go together")
    from ifalcon.experiments.houses_network import network

    if data is None or target is None:
        states, outcomes = houses.generate_houses(seed=seed)
        source = "generated houses (invented prices, in thousands; the paper's data is not public)"
    else:
        examples = load_examples(data, target, categorical, decimal)
        states, outcomes, source = examples.attributes, examples.outcomes, f"rows of {data}"
    show_table_1()
    click.echo(f"\n{houses.FOLDS}-fold cross-validation on {len(outcomes):,} {source}\n")
    click.echo(
        f"{'':28}{'percent wrong' if outcomes.dtype == object else 'mean absolute error':>19}"
    )
    for name, learner in {
        "memory, literal method": houses.recalling("literal"),
        "memory, graded method": houses.recalling("graded"),
        "back-propagation network": network(seed),
    }.items():
        error = houses.cross_validate(learner, states, outcomes, seed)
        click.echo(f"{name:28}{brief(float(f'{error:.4g}')):>19}")


def show_table_1() -> None:
    candidates = houses.table_1()
    probe = ", ".join(map("{} {}".format, houses.PROBE, houses.ATTRIBUTES, strict=True))
    click.echo(f"Table 1: displacements, in bins, from a house with {probe}\n")
    headings = ["candidate", " price", *candidates.attributes, "total", "absolute total"]
    click.echo("  ".join(headings))
    for at, steps in enumerate(candidates.displacements):
        cells = [at + 1, candidates.actions[at], *steps, steps.sum(), abs(steps).sum()]
        click.echo("  ".join(map(str.rjust, map(brief, cells), map(len, headings), strict=True)))
    click.echo(f"\nThe total nearest zero gives {signed(candidates)} thousand.")
    click.echo(f"The least absolute total gives {absolute(candidates)} thousand.")
