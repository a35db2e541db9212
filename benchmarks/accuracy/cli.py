"""The subcommands. Status 1: a figure misses its target. Status 2: there is no figure."""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import click

from .checker import Checker
from .errors import BenchmarkError
from .mutants import mutate_tree
from .sampling import COLUMNS, draw
from .scoring import Tally, score_rows
from .sources import Sources
from .tables import WANTS, read_sources, read_table, write_table

FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)
FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
SHARE = click.FloatRange(0, 1)
COUNT = click.IntRange(1)


@dataclass(frozen=True)
class Setup:
    sources: Sources
    checker: Checker


@click.group()
@click.option("--tool", default="devicefix", help="The executable to score.")
@click.option("--jobs", type=COUNT, help="Passed on to the tool.")
@click.option(
    "--cache",
    type=FOLDER,
    envvar="DEVICEFIX_BENCHMARK_CACHE",
    default=Path.home() / ".cache" / "devicefix-benchmarks" / "accuracy",
    help="Where clones and unpacked trees are kept.",
)
@click.option(
    "--mirrors",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    envvar="DEVICEFIX_BENCHMARK_MIRRORS",
    help="Holds git repositories as OWNER+NAME/repo. Others are cloned.",
)
@click.pass_context
def main(
    context: click.Context, tool: str, jobs: int | None, cache: Path, mirrors: Path | None
) -> None:
    """Measure devicefix on real projects. Their files are read, never run."""
    context.obj = Setup(Sources(cache, mirrors), Checker(tool, jobs))


@main.command()
@click.argument("tables", nargs=-1, required=True)
@click.option("--only", default="", help="Score the rows with this text in a cell.")
@click.option("--misses", is_flag=True, help="List the rows that do not hold.")
@click.option("--save-misses", type=FILE, help="Write those rows as a table to score again.")
@click.option("--min-found", type=SHARE, default=0.0, help="Target for the `find` rows.")
@click.option("--min-left", type=SHARE, default=0.0, help="Target for the other rows.")
@click.pass_obj
def score(
    setup: Setup,
    tables: Sequence[str],
    only: str,
    misses: bool,
    save_misses: Path | None,
    min_found: float,
    min_left: float,
) -> None:
    """Score the labelled lines of TABLES, each a file or a name such as `upstream`."""
    rows = [row for table in tables for row in read_table(table)]
    rows = [row for row in rows if any(only in cell for cell in row.cells.values())]
    if not rows:
        raise BenchmarkError("no rows to score")
    tally, fixes, missed = Tally(), Tally(), []
    for verdict in score_rows(rows, setup.sources, setup.checker):
        row = verdict.row
        tally.add(row.want, verdict.holds)
        if verdict.holds and row.want == "find":
            fixes.add("a fix", any(finding.fix for finding in verdict.findings))
            fixes.add("a safe fix", any(finding.fix == "safe" for finding in verdict.findings))
        if not verdict.holds:
            missed.append(row.cells)
            if misses:
                why = " | ".join(filter(None, map(row.cells.get, ("kind", "rule", "note"))))
                click.echo(f"should {row.want}: {row.source} {row.path}:{row.cells['lines']} {why}")
    if save_misses:
        columns = dict.fromkeys(column for row in rows for column in row.cells)
        write_table(save_misses, list(columns), missed)
    for want in filter(tally.total.get, WANTS):
        click.echo(f"{WANTS[want]} {tally.describe(want)}")
    for group in fixes.total:
        click.echo(f"found with {group} {fixes.describe(group)}")
    met = all(tally.reaches(want, min_found if want == "find" else min_left) for want in WANTS)
    sys.exit(0 if met else 1)


@main.command()
@click.argument("projects", nargs=-1)
@click.option("--seed", "seeds", type=int, multiple=True, default=[0], help="May be repeated.")
@click.option("--misses", is_flag=True, help="List the removals that were not found.")
@click.option("--keep", type=FOLDER, help="Leave the changed trees in this folder.")
@click.option("--min-found", type=SHARE, default=0.0, help="Target for each seed.")
@click.pass_obj
def mutants(
    setup: Setup,
    projects: Sequence[str],
    seeds: Sequence[int],
    misses: bool,
    keep: Path | None,
    min_found: float,
) -> None:
    """Take device handling out of PROJECTS (by default the list `mutants`), and look for it."""
    tallies = {seed: Tally() for seed in seeds}
    for source in read_sources(projects or ["mutants"]):
        original = setup.sources.tree(source)
        known = {(old.rule, old.span.path, old.span.first) for old in setup.checker.check(original)}
        for seed, tally in tallies.items():
            with tempfile.TemporaryDirectory() as scratch:
                tree = (keep or Path(scratch)) / f"{original.name}-seed-{seed}"
                shutil.copytree(original, tree, dirs_exist_ok=True)
                removals = mutate_tree(tree, seed)
                findings = setup.checker.check(tree)
            new = [it for it in findings if (it.rule, it.span.path, it.span.first) not in known]
            found = 0
            for removal in removals:
                answers = list(filter(removal.is_answered_by, new))
                found += bool(answers)
                tally.add("found", bool(answers))
                tally.add(removal.kind, bool(answers))
                tally.add("with a fix", any(answer.fix for answer in answers))
                if misses and not answers:
                    click.echo(f"  missed {removal.kind} {removal.span.path}:{removal.span.first}")
            click.echo(f"{source}, seed {seed}: {found}/{len(removals)}")
    for seed, tally in tallies.items():
        if not tally.total:
            raise BenchmarkError("these projects have no device handling to take out")
        groups = filter(tally.total.get, ("found", "factory", "buffer", "with a fix"))
        click.echo(f"seed {seed}: " + ", ".join(f"{it} {tally.describe(it)}" for it in groups))
    sys.exit(0 if all(tally.reaches("found", min_found) for tally in tallies.values()) else 1)


@main.command()
@click.argument("projects", nargs=-1, required=True)
@click.option("--safe-fixes", is_flag=True, help="Draw only findings that have a safe fix.")
@click.option("--size", type=COUNT, default=100, show_default=True)
@click.option("--per-project", type=COUNT, default=8, show_default=True)
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--table", type=FILE, help="Also write the sample as a new table to label.")
@click.pass_obj
def sample(
    setup: Setup,
    projects: Sequence[str],
    safe_fixes: bool,
    size: int,
    per_project: int,
    seed: int,
    table: Path | None,
) -> None:
    """Print a random sample of the findings in PROJECTS, each with its code and its fix."""
    if table and table.exists():
        raise BenchmarkError(f"{table} exists, and may hold labels")
    sources = replace(setup.sources, with_notebooks=True)
    findings = {}
    for source in read_sources(projects):
        found = setup.checker.check(sources.tree(source), "--show-fixes")
        safe = [finding for finding in found if finding.fix == "safe"]
        click.echo(f"{source}: {len(found)} findings, {len(safe)} with a safe fix", err=True)
        findings[source] = safe if safe_fixes else found
    drawn = draw(findings, size=size, per_project=per_project, seed=seed)
    for number, item in enumerate(drawn, 1):
        click.echo("\n".join([f"## {number}", *item.describe(sources.tree(item.source)), ""]))
    if table:
        write_table(table, COLUMNS, [item.unlabelled_row() for item in drawn])
    total, represented = sum(map(len, findings.values())), {item.source for item in drawn}
    click.echo(f"drew {len(drawn)} of {total}, from {len(represented)} of {len(findings)} projects")


@main.command()
@click.argument("projects", nargs=-1, required=True)
@click.option("--notebooks", is_flag=True, help="With notebooks, as `sample` checks them.")
@click.pass_obj
def unpack(setup: Setup, projects: Sequence[str], notebooks: bool) -> None:
    """Unpack PROJECTS without checking them, and print their folders."""
    sources = replace(setup.sources, with_notebooks=notebooks)
    for source in read_sources(projects):
        click.echo(sources.tree(source))
