"""Fits the code of an edit to the quotes and indentation of its file."""

from __future__ import annotations

import ast
import re
from functools import cached_property

from .lexing import STRING_OR_COMMENT, bare, reindent
from .region import Node, Region
from .targets import enclosing_strings

_FIRST_BLOCK = re.compile(r"^\w.*:[ \t]*\n\s*?^([ \t]+)\S", re.MULTILINE)
_OPENING_QUOTE = re.compile(r"\w*('''|\"\"\"|'|\")")
_INDENT = "    "


class Style:
    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def quote(self) -> str:
        # A string that holds a quote, as every docstring does, says nothing about taste.
        votes = [
            token[0]
            for token in STRING_OR_COMMENT.findall(self._text)
            if token.count("'") + token.count('"') == 2
        ]
        return "'" if votes.count("'") > votes.count('"') else '"'

    @cached_property
    def _usual_step(self) -> str:
        match = _FIRST_BLOCK.search(bare(self._text))
        return match[1] if match else _INDENT

    def step(self, region: Region, statement: ast.stmt) -> str:
        """One level of indentation, as it is near the statement."""
        inner = region.document.indent_at(region.start(statement))
        for parent in region.ancestors(statement):
            if isinstance(parent, ast.stmt) and parent in region.positions:
                outer = region.document.indent_at(region.start(parent))
                if len(outer) < len(inner) and inner.startswith(outer):
                    return inner[len(outer) :]
        return self._usual_step

    def adapt(self, code: str, region: Region, node: Node, indent: str | None = None) -> str:
        """The code as it is written at `node`. Its first line is not indented."""
        if '"' in code or "'" in code:
            code = self._requote(code, region, node)
        if "\n" not in code:
            return code
        base = region.document.indent_at(region.start(node)) if indent is None else indent
        step = self.step(region, region.statement_of(node))
        return reindent(code, lambda own: base + own.replace(_INDENT, step))

    def _requote(self, code: str, region: Region, node: Node) -> str:
        openings = (_OPENING_QUOTE.match(region.source(s)) for s in enclosing_strings(region, node))
        taken = {opening[1] for opening in openings if opening}
        if '"' in taken or ("'" not in taken and self.quote == "'"):
            return _swap_quotes(code, '"', "'")
        return _swap_quotes(code, "'", '"') if "'" in taken else code


def _swap_quotes(code: str, old: str, new: str) -> str:
    def swapped(token: re.Match[str]) -> str:
        content = token[0][1:-1]
        plain = token[0][0] == old and not re.search(r"""['"\\]""", content)
        return new + content + new if plain else token[0]

    return STRING_OR_COMMENT.sub(swapped, code)
