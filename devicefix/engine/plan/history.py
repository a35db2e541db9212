"""Follows the files through the passes of a plan, so that findings can be told again."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal

from ...files.source import SourceFile
from ...model.changes import Change
from ...model.edits import Span
from ...model.findings import Cut, Finding
from ...model.splices import Shift, Splice, compose
from ...rewrite.document import Document
from ...rewrite.draft import narrowed
from .attempt import Rewritten

Direction = Literal["forward", "backward"]


class History:
    """Maps places between the files as they were read and as they are now."""

    def __init__(self) -> None:
        self.files: dict[str, Rewritten] = {}
        self._maps: dict[str, tuple[Document, Document, Shift]] = {}

    @classmethod
    def of(cls, changes: Iterable[Change]) -> History:
        history = cls()
        history.record({change.path: compared(*change[:3]) for change in changes})
        return history

    def record(self, files: Mapping[str, Rewritten]) -> None:
        for path, file in files.items():
            if earlier := self.files.get(path):
                splices = compose(earlier.splices, file.splices, SourceFile(path, file.after).text)
                file = Rewritten(earlier.before, file.after, splices)
            self.files[path] = file
            self._maps.pop(path, None)

    def move(self, finding: Finding, direction: Direction) -> Finding:
        """The finding at its new or its old place. The edits of its fix are left as they are."""
        evidence = (
            each._replace(line=self._line(each.path, each.line, direction))
            for each in finding.evidence
        )
        span = self._span(finding.path, finding.span, direction)
        also_at = tuple((path, self._span(path, at, direction)) for path, at in finding.also_at)
        return finding._replace(span=span, evidence=tuple(evidence), also_at=also_at)

    def old_line(self, path: str, line: int) -> int:
        return self._line(path, line, "backward")

    def move_cut(self, cut: Cut) -> Cut:
        """The cut at its old place."""
        return cut._replace(line=self.old_line(cut.path, cut.line)) if cut.line else cut

    def identity(self, finding: Finding, is_original: bool) -> tuple[str, str, Span]:
        """The same for a finding in the original text and for its twin in the present one."""
        span = self._span(finding.path, finding.span, "forward") if is_original else finding.span
        return finding.rule, finding.path, self._span(finding.path, span, "backward")

    def _line(self, path: str, line: int, direction: Direction) -> int:
        if path not in self.files:
            return line
        old, new, shift = self._map(path)
        if direction == "forward":
            return new.line_number(shift.forward(old.offset(line)))
        return old.line_number(shift.backward(new.offset(line)))

    def _span(self, path: str, span: Span, direction: Direction) -> Span:
        if path not in self.files:
            return span
        old, new, shift = self._map(path)
        if direction == "forward":
            start, end = old.extent(span)
            return new.span(shift.forward(start), shift.forward_range(start, end)[1])
        start, end = new.extent(span)
        return old.span(shift.backward(start), shift.backward_range(start, end)[1])

    def _map(self, path: str) -> tuple[Document, Document, Shift]:
        if path not in self._maps:
            before, after, splices = self.files[path]
            old, new = (Document(SourceFile(path, data).text) for data in (before, after))
            self._maps[path] = old, new, Shift(splices)
        return self._maps[path]


def compared(path: str, before: bytes, after: bytes) -> Rewritten:
    old, new = SourceFile(path, before).text, SourceFile(path, after).text
    return Rewritten(before, after, narrowed(old, [Splice(0, len(old), new)]))
