"""Decodes a file as Python does, and edits its bytes without encoding the rest again."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator, Sequence

from ..model.findings import FileError
from ..model.splices import Splice

_COOKIE = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)
_EDITOR_SUFFIX = re.compile(r"^(utf-8|latin-1|iso-8859-1|iso-latin-1)-.*")  # as in utf-8-unix


def declared_encoding(data: bytes) -> str:
    """The codec that a Python file's coding cookie names, or else UTF-8."""
    cookie = _COOKIE.match(data, _bom_length(data))
    if not cookie:
        return "utf-8"
    declared = cookie[1].decode()
    name = _EDITOR_SUFFIX.sub(r"\1", declared.lower().replace("_", "-"))
    try:
        encoding = codecs.lookup(name.replace("iso-latin", "latin")).name
        readable = b"# coding".decode(encoding) == "# coding"
    except (LookupError, UnicodeError):
        readable = False
    if not readable:
        raise FileError(f"declares the encoding {declared}, which Python cannot read source in")
    if _bom_length(data) and encoding not in ("utf-8", "utf-8-sig"):
        raise FileError(f"starts with a UTF-8 byte order mark but declares the encoding {declared}")
    return encoding.removesuffix("-sig")


def decode(data: bytes, encoding: str) -> str:
    """The text without its byte order mark, and with its line ends as they are."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise FileError("is saved as UTF-16, which Python does not read; save it as UTF-8")
    data = data[_bom_length(data) :]
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = len(data[: error.start + 1].splitlines())
        raise FileError(
            f"is not valid {encoding} (byte 0x{data[error.start]:02x} in line {line});"
            " save it as UTF-8, or name its encoding in a `# coding:` comment"
        ) from None
    except (LookupError, UnicodeError) as error:
        raise FileError(f"cannot be decoded as {encoding}: {error}") from None


def splice_bytes(data: bytes, encoding: str, splices: Sequence[Splice]) -> bytes:
    """Apply ordered splices of `decode(data, encoding)` to the bytes."""
    offsets = _byte_offsets(data, encoding, [end for splice in splices for end in splice[:2]])
    pieces: list[bytes] = []
    done = 0
    for _, _, new in splices:
        try:
            pieces += (data[done : next(offsets)], new.encode(encoding))
        except UnicodeEncodeError as error:
            character = new[error.start]
            raise FileError(f"cannot be rewritten: {encoding} has no {character!r}") from None
        done = next(offsets)
    return b"".join((*pieces, data[done:]))


def _byte_offsets(data: bytes, encoding: str, offsets: list[int]) -> Iterator[int]:
    # Encoding the text again would not do: cp932 and others spell some characters in two ways.
    decoder = codecs.getincrementaldecoder(encoding)()
    position, characters = _bom_length(data), 0
    for offset in offsets:
        while characters < offset and position < len(data):
            step = offset - characters  # a character takes at least one byte
            characters += len(decoder.decode(data[position : position + step]))
            position += step
        yield position


def _bom_length(data: bytes) -> int:
    return len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
