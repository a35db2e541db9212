"""The interface of a rule, built in or plugged in."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from .findings import Finding
from .libraries import Library

if TYPE_CHECKING:
    from ..facts.queries.file_facts import FileFacts


class Rule(NamedTuple):
    """`doc` is Markdown: a summary line, then the sections Cause, Before, After and Safety."""

    name: str
    doc: str
    check: Callable[[FileFacts], Iterable[Finding]]

    @property
    def summary(self) -> str:
        return self.doc.strip().partition("\n")[0]


class AnalysisOptions(NamedTuple):
    """The settings that can change a finding."""

    loaders: tuple[str, ...] = ()  # dotted names of functions that return dispatched models
    pin_device: str | None = None
    counts_every_placement: bool = False  # also those that no caller reaches, as a port needs
    libraries: tuple[Library, ...] = ()  # from the project's own library files
