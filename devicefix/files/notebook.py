"""A Jupyter notebook as one Python text, and the way back from an edited text to its cells."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from itertools import accumulate

from ..model.findings import FileError
from ..model.splices import Splice
from .cells import Cell
from .dialects import stored_form_problem
from .limits import check_code_size
from .notebook_json import source_splices

# A statement rather than a comment, so that it is plain which cell an inserted line is meant for.
_CELL_END = "...  # end of cell\n"


class Notebook:
    """Raises `FileError` for a document that is no notebook. One in another language is empty."""

    def __init__(self, document: str) -> None:
        sources = _code_cells(document)
        check_code_size(sum(map(len, sources.values())))
        cells = [Cell(index, source) for index, source in sources.items()]
        self.skipped = [cell for cell in cells if cell.skipped]
        self._cells = [cell for cell in cells if cell.text]
        self._first_lines = list(
            accumulate((cell.text.count("\n") + 1 for cell in self._cells[:-1]), initial=1)
        )
        self.text = _CELL_END.join(cell.text for cell in self._cells)

    def locate(self, line: int, column: int) -> tuple[int, int, int]:
        """The cell, counting all kinds from 1, and the line and column in it."""
        if not self._cells:
            return 1, 1, column
        cell, row = self._row(line)
        return cell.index + 1, cell.header.count("\n") + row + 1, cell.code.column(row, column)

    def shown_line(self, line: int) -> str:
        if not self._cells:
            return ""
        cell, row = self._row(line)
        return cell.plain[len(cell.header) :].split("\n")[row]

    def edit(self, document: str, text: str) -> list[Splice]:
        """The splices of the JSON document after which the notebook has the given text."""
        texts = re.split(f"(?m)^{re.escape(_CELL_END)}", text)
        if len(texts) != len(self._cells):
            raise FileError("cannot be rewritten: the fix would join or split cells")
        sources = {
            cell.index: cell.edited_source(new)
            for cell, new in zip(self._cells, texts, strict=True)
            if new != cell.text
        }
        return source_splices(document, sources)

    def _row(self, line: int) -> tuple[Cell, int]:
        """The cell at a line of the text, and the line of its code, counting from 0."""
        position = max(bisect_right(self._first_lines, line) - 1, 0)
        cell = self._cells[position]
        row = min(line - self._first_lines[position], cell.text.count("\n") - 1)
        return cell, max(row - cell.opener.count("\n"), 0)


def _code_cells(document: str) -> dict[int, str]:
    if not document.strip():
        return {}
    try:
        notebook = json.loads(document)
    except json.JSONDecodeError as error:
        cause = f"is not valid JSON in line {error.lineno}: {error.msg}"
        raise FileError(stored_form_problem(document) or cause) from None
    except (RecursionError, ValueError):
        raise FileError("is nested too deeply, or holds an overlong number") from None
    try:
        if "worksheets" in notebook:
            raise FileError("is in notebook format 3; save it again with a current Jupyter")
        if not _language(notebook.get("metadata") or {}).startswith(("python", "ipython")):
            return {}
        for number, cell in enumerate(notebook["cells"], start=1):
            if cell.get("cell_type") not in ("code", "markdown", "raw"):
                raise FileError(
                    f"has an unknown cell_type in cell {number}: {cell.get('cell_type')!r}"
                )
        return {
            index: "".join(cell.get("source", ""))
            for index, cell in enumerate(notebook["cells"])
            if cell["cell_type"] == "code"
        }
    except (AttributeError, KeyError, TypeError):
        raise FileError("is JSON, but not a Jupyter notebook") from None


def _language(metadata: dict[str, dict[str, str]]) -> str:
    kernel, info = metadata.get("kernelspec") or {}, metadata.get("language_info") or {}
    return (info.get("name") or kernel.get("language") or "python").lower()
