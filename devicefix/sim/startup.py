"""Prepares a process for simulation. Nothing is patched until the program imports torch."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Callable
from types import ModuleType, TracebackType
from typing import TYPE_CHECKING

from ..crash.layout import layout_in
from .imports import after_import
from .machine import Session
from .ports import probe
from .records import Event, Mismatch, append_event
from .sites import OWN_FOLDER, SiteFinder, is_within

if TYPE_CHECKING:
    from .place.referee import Referee


class _Process:
    """The session that this process belongs to, and what it has told that session."""

    session: Session
    sites: SiteFinder
    referee: Referee | None = None  # under --place, it forgives what the tests do themselves

    def __init__(self) -> None:
        self.armed = False
        self.recorded: set[object] = set()  # keys of what need not be told again
        self.mismatches: list[Mismatch] = []


process = _Process()


def start_from_environment() -> None:
    if session := Session.from_environment():
        start(session)


def start(session: Session) -> None:
    """Join a session for the rest of the process's life. A later call changes the session."""
    process.session, process.sites = session, SiteFinder(session.root)
    process.recorded.clear()
    if session.machine.placement:
        from .place.rewriting import hook_imports

        hook_imports()
    if session.original is not None:
        from .verify.isolation import isolate
        from .verify.ranks import begin

        begin(session)
        isolate(session.root, session.original, lambda text: record(Event("note", text)))
    if session.machine.seeded:
        import random

        random.seed(0)
        after_import("numpy.random", lambda module: module.seed(0))
    if not process.armed:
        process.armed = True
        sys.excepthook = _reporting(sys.excepthook)
    after_import("torch", _start_runtime)
    if probe.VARIABLE in os.environ:
        after_import("torch", probe.install)


def record(event: Event) -> None:
    if process.referee and event.kind == "mismatch" and event.mismatch:
        for mismatch in process.referee.complete(event.mismatch):
            append_event(process.session.journal, event._replace(mismatch=mismatch))
        return
    if event.kind == "mismatch" and event.mismatch:
        process.mismatches.append(event.mismatch)
    append_event(process.session.journal, event)


def summarise(error: BaseException) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"


def _record_crash(error: BaseException) -> None:
    """The event's text is the whole chain, since workers pass an error on inside another."""
    lines = dict(traceback.walk_tb(error.__traceback__))
    stack, dependency = process.sites.locate(reversed(lines), lines)
    chain = "".join(traceback.format_exception(type(error), error, None, limit=0))
    record(
        Event(
            "crash", chain, Mismatch(summarise(error), stack, dependency, layout=layout_in(lines))
        )
    )


def _start_runtime(torch: ModuleType) -> None:
    from .runtime.install import install

    install()
    record(Event("simulated"))


def _reporting(show: Callable[..., object]) -> Callable[..., None]:
    def hook(kind: type[BaseException], error: BaseException, tail: TracebackType | None) -> None:
        if isinstance(error, Exception):
            _record_crash(error)
        error.__traceback__ = _without_own_frames(tail)
        show(kind, error, error.__traceback__)

    return hook


def _without_own_frames(tail: TracebackType | None) -> TracebackType | None:
    kept = []
    while tail is not None:
        if not is_within(tail.tb_frame.f_code.co_filename, OWN_FOLDER):
            kept.append(tail)
        tail = tail.tb_next
    for entry in reversed(kept):
        tail = TracebackType(tail, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return tail
