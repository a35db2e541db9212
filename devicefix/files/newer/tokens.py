"""A scanner for the newest grammar. `tokenize` knows only that of the running interpreter."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

OPENERS, CLOSERS = (b"(", b"[", b"{"), (b")", b"]", b"}")
_TOKEN = re.compile(
    rb"""(?:[ \t\f]|\\\n|\#.*)*
    (?: (?P<prefix>(?i:[rbuft]{0,2})) (?P<quote>"{3}|'{3}|"|')
      | (?P<plain>[\w\x80-\xff]+|[=!<>]=|\*\*|[\s\S]|\Z) )""",
    re.VERBOSE,
)
_CONVERSION = re.compile(rb"(?:\s|#.*)*(?:!([rsa])(?:\s|#.*)*)?")
_SPACE = re.compile(rb"\s*")


class ScanError(Exception):
    """The text is no Python of any version."""


class Field(NamedTuple):
    """A replacement field of an f-string. Its expression lies between two offsets."""

    opening: int
    closing: int
    tokens: list[Token]
    conversion: int
    spec: list[str | Field] | None


class Token(NamedTuple):
    """`parts` is the content of a string, and None for any other token."""

    start: int
    end: int
    text: bytes
    parts: list[str | Field] | None = None


def scan(source: bytes, position: int = 0) -> Iterator[Token]:
    """The tokens, without comments, and with only the line ends that end a statement."""
    depth = 0
    while (match := _TOKEN.match(source, position)) and match["plain"] != b"":
        if match["quote"]:
            string = _String(source, match["prefix"].lower(), match["quote"])
            parts, position = string.read(match.end())
            start = match.start("prefix")
            yield Token(start, position, source[start:position], parts)
            continue
        text, position = match["plain"], match.end()
        depth += (text in OPENERS) - (text in CLOSERS)
        if text != b"\n" or not depth:
            yield Token(match.start("plain"), position, text)


class _String:
    def __init__(self, source: bytes, prefix: bytes, quote: bytes) -> None:
        self._source, self._quote = source, quote
        self._raw = b"r" in prefix or b"b" in prefix
        self._formatted = b"f" in prefix or b"t" in prefix

    def read(self, position: int, in_spec: bool = False) -> tuple[list[str | Field], int]:
        """The parts up to the end of the string or format spec, and the offset after that end."""
        literal = self._literal_pattern(in_spec)
        closer = b"}" if in_spec else self._quote
        parts: list[str | Field] = []
        while True:
            if text := literal.match(self._source, position):
                parts.append(self._decode(text[0]))
                position = text.end()
            if self._source.startswith(closer, position):
                return parts, position + len(closer)
            if not self._source.startswith(b"{", position):
                raise ScanError
            position = self._read_field(position, parts)

    def _literal_pattern(self, in_spec: bool) -> re.Pattern[bytes]:
        stops = b"" if len(self._quote) == 3 or in_spec else rb"\n"
        choices = [rb"\\[\s\S]"]
        if self._formatted:
            stops += b"{}"
            choices = [] if self._raw else [rb"\\N\{[^}]*\}"]
            choices += [rb"\\[^{}]?"] if in_spec else [rb"\\[^{}]?", rb"\{\{", rb"\}\}"]
        return re.compile(rb"(?:%s|(?!%s)[^\\%s])+" % (b"|".join(choices), self._quote, stops))

    def _decode(self, literal: bytes) -> str:
        if self._formatted:
            literal = literal.replace(b"{{", b"{").replace(b"}}", b"}")
        text = literal.decode()
        if self._raw:
            return text
        return text.encode("latin-1", "backslashreplace").decode(
            "unicode_escape", "backslashreplace"
        )

    def _read_field(self, opening: int, parts: list[str | Field]) -> int:
        tokens, closing = self._read_expression(opening)
        position = closing.start
        echoed = closing.text == b"="
        if echoed:
            position = _end_of(_SPACE, self._source, closing.end)
            parts.append(self._source[opening + 1 : position].decode())
        found = _CONVERSION.match(self._source, position)
        position = _end_of(_CONVERSION, self._source, position)
        spec, end = None, position + 1
        if self._source.startswith(b":", position):
            spec, end = self.read(end, in_spec=True)
        elif not self._source.startswith(b"}", position):
            raise ScanError
        default = ord("r") if echoed and spec is None else -1
        conversion = ord(found[1]) if found and found[1] else default
        parts.append(Field(opening, closing.start, tokens, conversion, spec))
        return end

    def _read_expression(self, opening: int) -> tuple[list[Token], Token]:
        tokens: list[Token] = []
        depth = 0
        for token in scan(self._source, opening):
            if depth == 1 and token.text in (b"}", b"!", b":", b"="):
                if len(tokens) == 1:
                    break
                return tokens[1:], token
            depth += (token.text in OPENERS) - (token.text in CLOSERS)
            tokens.append(token)
        raise ScanError


def _end_of(pattern: re.Pattern[bytes], source: bytes, position: int) -> int:
    match = pattern.match(source, position)
    return match.end() if match else position
