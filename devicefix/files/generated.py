"""Recognises files that a tool writes, where an edit would be lost at its next run."""

from __future__ import annotations

import re

_HEADER_SIZE = 4000
_HEADER = re.compile(r"""(?:\s*(?:#.*|[rRuU]?("{3}|'{3})(?s:.*?)(?:\1|\Z)))*""")

_BY_MACHINE = r"(?:(?:auto(?:matically)?|machine)[- ]?generated|generated automatically)"
_THIS_FILE = r"\bthis (?:\w+ )?(?:file|module|code) (?:is|was|has been) "
_SIGNS = (
    r"(?<![\w`'\"])@generated\b",
    rf"{_THIS_FILE}(?:an? )?{_BY_MACHINE}",
    rf"^\W*(?:this is an? |file )?{_BY_MACHINE}(?: file| code| module)?(?:[.!:]|\W*$| by | from )",
    rf"(?:{_THIS_FILE}|^\W*(?:file |code )?)generated (?:by|from) `?[\w/-]+\.(?:py|sh|g4|proto)\b",
    # Either of these words alone is common in files that people write.
    r"generated\b(?s:.{0,300}?)(?:\b(?:do not|don't) (?:edit|modify|change)|be overwritten)",
    r"\b(?:do not|don't) (?:edit|modify)\b(?s:.{0,300}?)generat(?:ed|or|ion)\b",
    r"^\W*do not edit(?: this file)?(?: by hand| manually| directly)?\W*$",
)
_SIGN = re.compile("|".join(_SIGNS), re.IGNORECASE | re.MULTILINE)
# What these write once, people keep and edit.
_WRITTEN_ONCE = re.compile(
    r".*generated\b.{0,20}\b(?:by|with|using) (?:\w+ )?"
    r"(?:colab|kaggle|chatgpt|gpt|claude|copilot|gemini|ai\b|cookiecutter).*",
    re.IGNORECASE,
)


def is_generated(text: str) -> bool:
    """Whether the comments and docstring before the first line of code say so."""
    header = _HEADER.match(text[:_HEADER_SIZE])
    return bool(header and _SIGN.search(_WRITTEN_ONCE.sub("", header[0])))
