"""Code as IPython takes it, as Python text, and the way back from an edited text."""

from __future__ import annotations

import re

from ..model.findings import FileError
from ..model.splices import Splice, apply_splices
from .line_ends import onto_original, unify_line_ends
from .magics import Mask, mask_all, mask_magics
from .syntax import parse, passes_quick_check

_LEAD = r"(?:[ \t]*(?:#.*)?\n)*"
_CELL_MAGIC = re.compile(rf"{_LEAD}[ \t]*%%(\w*).*\n?")
_MAGICS_THAT_RUN_PYTHON = {"time", "timeit", "capture", "prun", "memit", "debug", "px", "wandb"}
_WRITES_PYTHON = re.compile(r"%%(?:writefile|file)\b.*\.py\b")
# Databricks and Zeppelin name a cell's language with a single `%`.
_OTHER_LANGUAGE = re.compile(rf"{_LEAD}[ \t]*%(?:sql|md|md-sandbox|sh|scala|r|fs|run)(?!\S)")
_STARTS_INDENTED = re.compile(rf"{_LEAD}[ \t]+[^\s#]")
_FIRST_PROMPT = re.compile(rf"{_LEAD}(?:.*\n)??[ \t]*(?:>>>|In \[[\d ]*\]:)(?!\S)")
_PROMPT = re.compile(r"[ \t]*(?:>>>|In \[[\d ]*\]:|\.{3,}:|\.{3})(?: |$)")


class Code:
    """Lines with IPython's syntax masked. `text` has a line for each line of `plain`."""

    def __init__(self, plain: str) -> None:
        self.plain = plain
        self.prompts: list[str] = []  # what stands before the code in each line
        if _FIRST_PROMPT.match(plain) and not passes_quick_check(plain):
            lines = plain.split("\n")
            self.prompts = [found[0] if (found := _PROMPT.match(each)) else "" for each in lines]
            plain = "\n".join(
                line[len(prompt) :] for line, prompt in zip(lines, self.prompts, strict=True)
            )
        self._bare = plain
        self.masks: list[Mask]
        self.text, self.masks = mask_magics(plain)

    def hide(self) -> None:
        self.masks = [mask_all(self._bare)]
        self.text = self.masks[0].code + self._bare[len(self.masks[0].original) :]

    def column(self, row: int, column: int) -> int:
        """The column in `plain` of one in `text`."""
        for mask in self.masks:
            if mask.line == row and column > mask.column:
                column = max(column + len(mask.original) - len(mask.code), mask.column)
        return column + len("".join(self.prompts[row : row + 1]))

    def unmasked(self, text: str) -> str:
        """What `plain` becomes when `text` is edited."""
        for mask in self.masks:
            text = text.replace(mask.code, mask.original)
        return self._with_prompts(text.split("\n")) if self.prompts else text

    def _with_prompts(self, lines: list[str]) -> str:
        from .matching import LineMatcher

        prompts = self.prompts
        further = next((each for each in prompts if "..." in each), None)
        first = next(filter(None, prompts))
        further = further or ("... " if ">>>" in first else "   ...: ")
        edited = []
        for _, i, i_end, j, j_end in LineMatcher(self._bare.split("\n"), lines).get_opcodes():
            for row, line in enumerate(lines[j:j_end], i):
                prompt = prompts[row] if row < i_end else further if line[:1] in " \t)" else first
                edited.append(f"{prompt} {line}" if line and prompt[-1:].strip() else prompt + line)
        return "\n".join(edited)


class Cell:
    """A code cell. `text` is its part of the notebook's text."""

    def __init__(self, index: int, source: str) -> None:
        self.index, self.source = index, source
        self.plain = unify_line_ends(source)
        self.skipped = ""  # why Python code in it is not analysed
        self.header = ""  # cell magics, which are kept out of the text since they must stay first
        while magic := _CELL_MAGIC.match(self.plain, len(self.header)):
            self.header += magic[0]
            if _WRITES_PYTHON.search(magic[0]):
                self.skipped = "only writes a Python file"
            if magic[1] not in _MAGICS_THAT_RUN_PYTHON:
                self.header = self.plain
        self.code = Code(self.plain[len(self.header) :])
        self._frame()
        if fault := _fault(self.text, self.header.count("\n") - self.opener.count("\n")):
            self.skipped = "" if _OTHER_LANGUAGE.match(self.plain) else fault
            self.code.hide()
            self._frame()

    def _frame(self) -> None:
        code = self.code.text
        self.opener = "if True:\n" if _STARTS_INDENTED.match(code) else ""  # IPython dedents
        self.closer = "" if code.endswith("\n") else "\n"
        self.text = self.opener + code + self.closer if code.strip() else ""

    def edited_source(self, text: str) -> str:
        code = self.code.unmasked(text.removeprefix(self.opener).removesuffix(self.closer))
        splice = Splice(len(self.header), len(self.plain), code)
        edited = apply_splices(self.source, onto_original(self.source, [splice]))
        reread = Cell(self.index, edited)
        if len(reread.code.masks) != len(self.code.masks) or reread.text.rstrip() != text.rstrip():
            raise FileError(f"cannot be rewritten: the fix would break cell {self.index + 1}")
        return edited


def _fault(text: str, lines_above: int) -> str:
    if text and not passes_quick_check(text):
        try:
            parse(text, lambda line: f"line {max(line + lines_above, 1)}")
        except FileError as error:
            return str(error)
    return ""
