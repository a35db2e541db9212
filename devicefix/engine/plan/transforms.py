"""Runs a plug-in that transforms whole texts, such as a Bowler query."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from contextlib import redirect_stdout

from ...config.suppressions import read_suppressions
from ...files.project import Project
from ...files.source import SourceFile
from ...model.findings import FileError, Problem
from ...model.splices import Splice
from ...plugins.kinds import Transform
from ...rewrite.draft import narrowed
from .attempt import Rewritten


def run_transform(
    transform: Transform, project: Project, paths: Iterable[str]
) -> tuple[dict[str, Rewritten], list[Problem]]:
    files, problems = {}, []
    for path in paths:
        try:
            source = project.source(path)
            if not source.generated and (file := _transformed(transform, source)):
                files[path] = file
        except FileError as error:
            problems.append(Problem(path, f"was left out of {transform.name}: {error}"))
        except Exception as error:  # It is the plug-in's, and must not end the run.
            problems.append(Problem(path, f"made {transform.name} crash: {error!r}"))
    return files, problems


def _transformed(transform: Transform, source: SourceFile) -> Rewritten | None:
    if any(
        each.covers_file and each.names(transform.name) for each in read_suppressions(source.text)
    ):
        return None
    with redirect_stdout(sys.stderr):  # Stdout is for the diff alone.
        text = transform.run(source.path, source.text)
    if text == source.text:
        return None
    splices = narrowed(source.text, [Splice(0, len(source.text), text)])
    data = source.encode(splices)
    try:
        SourceFile(source.path, data).check_syntax()
    except FileError as error:
        raise FileError(f"the result {error}") from None
    return Rewritten(source.data, data, splices)
