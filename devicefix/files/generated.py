"""Recognises files that a tool writes, where an edit would be lost at its next run."""

from __future__ import annotations

import re

_HEADER_SIZE = 4000
_HEADER = re.compile(r"""(?:\s*(?:#.*|[rRuU]?("{3}|'{3})(?s:.*?)(?:\1|\Z)))*""")

_BY_MACHINE = r"(?:(?:auto(?:matically)?|machine)[- ]?generated|generated automatically)"
_THIS_FILE = r"\bthis (?:\w+ )?(?:file|module|code) (?:is|was|has been) "
_HANDS_OFF = (
    r"(?:\b(?:do not|don't) (?:edit|modify|change)"
    r"(?: this file| it\b| by hand| manually| directly| *[^\w\s]| *$)"
    r"|\b(?:changes|edits)\b.{0,40} will be (?:lost|overwritten))"
)
_SIGNS = (
    r"(?<![\w`'\"])@generated\b",
    rf"{_THIS_FILE}(?:an? )?{_BY_MACHINE}",
    rf"^\W*(?:this is an? |file )?{_BY_MACHINE}(?: file| code| module)?(?:[.!:]|\W*$| by | from )",
    rf"(?:{_THIS_FILE}|^\W*(?:file |code )?)generated (?:by|from) `?[\w/-]+\.(?:py|sh|g4|proto)\b",
    rf"\bgenerated\b(?s:.{{0,300}}?){_HANDS_OFF}",
    rf"{_HANDS_OFF}(?s:.{{0,300}}?)generat(?:ed|or|ion)\b",
    r"^\W*do not edit(?: this file)?(?: by hand| manually| directly)?\W*$",
)
# What these write once, people keep and edit.
_WRITTEN_ONCE = (
    r"(?m)^.*generated\b.{0,20}\b(?:by|with|using) (?:\w+ )?"
    r"(?:colab|kaggle|chatgpt|gpt|claude|copilot|gemini|ai\b|cookiecutter).*"
)


def is_generated(text: str) -> bool:
    """Whether the comments and docstring before the first line of code say so."""
    found = _HEADER.match(text[:_HEADER_SIZE])
    header = found[0].lower() if found else ""
    if "generat" not in header and "do not edit" not in header:
        return False
    return bool(re.search("|".join(_SIGNS), re.sub(_WRITTEN_ONCE, "", header), re.MULTILINE))
