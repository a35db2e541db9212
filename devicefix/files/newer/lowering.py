"""Overwrites new constructs with older ones that bind and read the same names."""

from __future__ import annotations

import keyword
import re
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ..syntax import passes_quick_check
from .tokens import CLOSERS, OPENERS, Field, ScanError, Token, scan

_STATEMENT_STARTS = (b"\n", b";", b":")


class LoweredString(NamedTuple):
    """Adjacent strings, overwritten by `(_ (first field) (second field))`."""

    start: int
    end: int
    parts: list[str | Field]


class Lowering:
    """`text` is the older copy of the source. In `strings_only`, nothing else is lowered."""

    def __init__(self, source: bytes) -> None:
        self.text = bytearray(source)
        self.strings_only = bytearray(source)
        self.strings: list[LoweredString] = []
        self._source = source
        self._lower(list(scan(source)))

    def _lower(self, tokens: list[Token]) -> None:
        edge = Token(0, 0, b"\n")
        tokens = [edge, *tokens, edge, edge, edge]
        for is_string, run in groupby(tokens, lambda token: token.parts is not None):
            if is_string:
                self._lower_strings(list(run))
        for index, token in enumerate(tokens):
            if token.text in (b"def", b"class") and tokens[index + 2].text == b"[":
                self._lower_type_parameters(tokens, index + 2)
            elif token.text == b"except":
                self._lower_except(tokens, index + 1)
            elif token.text in OPENERS:
                self._lower_stars(tokens, index)
            elif token.text == b"type" and tokens[index - 1].text in _STATEMENT_STARTS:
                self._lower_type_alias(tokens, index)
            elif token.text == b"lazy" and tokens[index - 1].text in _STATEMENT_STARTS:
                self._lower_lazy_import(token, tokens[index + 1])

    def _lower_strings(self, run: list[Token]) -> None:
        start, end = run[0].start, run[-1].end
        if not any(re.match(rb"(?i)r?[ft]", token.text) for token in run):
            return
        if passes_quick_check(f"({self._source[start:end].decode()})"):
            return
        parts = [part for token in run for part in token.parts or ()]
        self._put(start, end, b"(_")
        self.text[end - 1] = ord(")")
        for field in fields_in(parts):
            expression = self._source[field.opening + 1 : field.closing]
            self.text[field.opening : field.closing + 1] = b"(%s)" % expression
            if field.tokens and field.tokens[0].text == b"yield":  # is no argument of a call
                self._put(field.tokens[0].start, field.tokens[0].end, b"0,")
            self._lower(field.tokens)
        self.strings_only[start:end] = self.text[start:end]
        self.strings.append(LoweredString(start, end, parts))

    def _lower_type_parameters(self, tokens: list[Token], opening: int) -> None:
        """`def f[T](x)` becomes `def f(   x)`, and `class C[T]:` becomes `class C( ):`."""
        closing = _closer(tokens, opening)
        if tokens[closing + 1].text == b"(":
            self._put(tokens[opening].start, tokens[closing + 1].end, b"(")
        else:
            self._empty_parentheses(tokens[opening], tokens[closing])

    def _lower_type_alias(self, tokens: list[Token], index: int) -> None:
        """`type X = v` becomes `X      = v`, and `type X[T] = v` becomes `X:    ( ) = v`."""
        word, name, following = tokens[index : index + 3]
        if not _is_name(name) or following.text not in (b"=", b"["):
            return
        self._put(word.start, name.end, name.text if following.text == b"=" else name.text + b":")
        if following.text == b"[":
            self._empty_parentheses(following, tokens[_closer(tokens, index + 2)])

    def _lower_lazy_import(self, word: Token, following: Token) -> None:
        if following.text in (b"import", b"from"):
            self._put(word.start, following.end, following.text)

    def _lower_except(self, tokens: list[Token], first: int) -> None:
        """`except* A:` loses its star, and `except A, B:` becomes `except A| B:`."""
        if tokens[first].text == b"*" and sys.version_info < (3, 11):
            self._blank(tokens[first])
        for index in _same_level(tokens, first):
            if tokens[index].text in (b":", b"\n"):
                return
            if tokens[index].text == b",":
                self.text[tokens[index].start] = ord(" " if tokens[index + 1].text == b":" else "|")

    def _lower_stars(self, tokens: list[Token], opening: int) -> None:
        """Drop the star of `[*a for a in b]` and, before Python 3.11, of `x[*a]` and `*a: *T`."""
        first, before = tokens[opening + 1], tokens[opening - 1]
        follows_value = _is_name(before) or before.text in CLOSERS
        if first.text in (b"*", b"**") and any(
            tokens[index].text == b"for" for index in _same_level(tokens, opening + 1)
        ):
            self._blank(first)
        if follows_value and sys.version_info < (3, 11):
            leads = (b"[", b",") if tokens[opening].text == b"[" else (b":",)
            for index in _same_level(tokens, opening + 1):
                if tokens[index].text == b"*" and tokens[index - 1].text in leads:
                    self._blank(tokens[index])

    def _empty_parentheses(self, opening: Token, closing: Token) -> None:
        self._put(opening.start, closing.end, b"(")
        self.text[closing.start] = ord(")")

    def _blank(self, token: Token) -> None:
        self._put(token.start, token.end, b"")

    def _put(self, start: int, end: int, text: bytes) -> None:
        """Write text at the start of a range and blank the rest, keeping its lines."""
        self.text[start:end] = text + re.sub(rb".", b" ", self._source[start + len(text) : end])


def fields_in(parts: list[str | Field]) -> Iterator[Field]:
    """The fields in source order, those inside format specs included."""
    for part in parts:
        if isinstance(part, Field):
            yield part
            yield from fields_in(part.spec or [])


def _is_name(token: Token) -> bool:
    word = token.text.decode()
    return word.isidentifier() and not keyword.iskeyword(word)


def _same_level(tokens: list[Token], first: int) -> Iterator[int]:
    """The indexes of the tokens outside inner brackets, up to and with the closing bracket."""
    depth = 0
    for index in range(first, len(tokens)):
        if depth == 0:
            yield index
        depth += (tokens[index].text in OPENERS) - (tokens[index].text in CLOSERS)
        if depth < 0:
            return


def _closer(tokens: list[Token], opening: int) -> int:
    *_, last = _same_level(tokens, opening + 1)
    if tokens[last].text != b"]":
        raise ScanError
    return last
