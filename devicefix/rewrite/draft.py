"""A file on its way from the old text to the new."""

from __future__ import annotations

from collections.abc import Iterable

from ..files.line_ends import onto_original
from ..files.source import SourceFile
from ..model.findings import FileError
from ..model.splices import Shift, Splice, compose, merge_ranges, spliced
from .document import Document
from .region import check_part


def narrowed(text: str, splices: Iterable[Splice]) -> list[Splice]:
    """The same change, without the text that the splices only repeat."""
    return [Splice(*splice) for splice in onto_original(text, splices)]


class Draft:
    """`extents` are runs of whole statements in `text`, outside which nothing has changed."""

    def __init__(self, source: SourceFile) -> None:
        self.source = source
        # Every line has an end while the file is worked on.
        self._lacks_last_newline = not source.text.endswith("\n")
        self.original = self.text = source.text + "\n" * self._lacks_last_newline
        self.extents: list[tuple[int, int]] = []
        self._splices: list[Splice] = []

    def document(self) -> Document:
        return Document(self.text)

    def cover_all(self) -> None:
        self.extents = [(0, len(self.text))]

    @property
    def covers_all(self) -> bool:
        return self.extents == [(0, len(self.text))]

    def change(self, splices: Iterable[Splice]) -> Shift:
        splices = narrowed(self.text, splices)
        shift = Shift(splices)
        self.text = spliced(self.text, splices)
        self._splices = compose(self._splices, splices, self.text)
        moved = (shift.forward_range(*extent) for extent in self.extents)
        self.extents = merge_ranges(moved, touching=False)
        return shift

    def original_of(self, extents: Iterable[tuple[int, int]]) -> list[str]:
        shift = Shift(self._splices)
        return [self.original[slice(*shift.backward_range(*extent))] for extent in extents]

    def verify(self) -> None:
        try:
            for start, end in self.extents:
                check_part(self.text[start:end])
        except FileError as error:
            raise FileError(f"cannot be rewritten: the result {error}") from None

    def splices(self) -> list[Splice]:
        """The splices of the source's text."""
        if not self._lacks_last_newline:
            return self._splices
        size, text = len(self.source.text), self.text.removesuffix("\n")
        added = compose([Splice(size, size, "\n")], self._splices, self.text)
        return narrowed(
            self.source.text, compose(added, [Splice(len(text), len(self.text), "")], text)
        )
