"""Prints the tables of docs/speed.md. Exits with 1 if a target is missed."""

from __future__ import annotations

import os
import platform
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import click

from .bench import PARSE, Bench
from .downloads import RELEASES, TOOLS
from .measures import MEASURES, Figure
from .timing import BenchmarkError, Cost


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(MEASURES)))
@click.option("--runs", type=click.IntRange(1), default=5, help="Take the best of this many (5).")
@click.option(
    "--downloads",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=Path.home() / ".cache" / "devicefix-benchmarks",
    help="Where the corpora and the other tools are kept.",
)
def main(names: Sequence[str], runs: int, downloads: Path) -> None:
    figures: list[Figure] = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(downloads, Path(scratch), runs)
        for name in names or MEASURES:
            click.echo(f"Measuring {name}", err=True)
            try:
                for figure in MEASURES[name](bench):  # shown at once, as the whole takes long
                    click.echo(f"  {figure.what}: {figure.value:.2f}{figure.unit}", err=True)
                    figures.append(figure)
            except BenchmarkError as error:
                click.echo(f"Error: {error}", err=True)
                sys.exit(2)
    print(_conditions(runs), *_targets(figures), *_side_by_side(bench.cold_costs), sep="\n")
    sys.exit(0 if all(figure.is_met for figure in figures) else 1)


def _conditions(runs: int) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in (RELEASES | TOOLS).items())
    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    return f"{machine}, Python {platform.python_version()}, best of {runs}; {versions}."


def _targets(figures: Sequence[Figure]) -> Iterator[str]:
    yield "\n| Measure | Figure | Target |\n|---|---|---|"
    for figure in figures:
        bound = "at least" if figure.at_least else "at most"
        verdict = "" if figure.is_met else " (missed)"
        value = f"{figure.value:.{2 if figure.value < 10 else 0}f}{figure.unit}"
        yield f"| {figure.what} | {value} | {bound} {figure.limit}{figure.unit}{verdict} |"


def _side_by_side(costs: Mapping[tuple[str, str], Cost]) -> Iterator[str]:
    if costs:
        yield "\n| Corpus | Cold run | Wall time | CPU time | Peak memory |\n|---|---|---|---|---|"
    for (corpus, label), cost in sorted(costs.items(), key=lambda item: item[0][0]):
        base = costs.get((corpus, PARSE))
        cells = [f"{cost.wall:.2f} s", f"{cost.cpu:.2f} s", f"{cost.megabytes:.0f} MB"]
        if base and label != PARSE:
            ratios = (cost.wall / base.wall, cost.cpu / base.cpu, cost.megabytes / base.megabytes)
            cells = [f"{cell} ({ratio:.2f}x)" for cell, ratio in zip(cells, ratios, strict=True)]
        yield f"| {corpus} | `{label}` | {' | '.join(cells)} |"


main()
