"""Recognises files that a tool writes, where an edit would be lost at its next run."""

from __future__ import annotations

import re

_HEADER_SIZE = 4000
_HEADER = re.compile(r"""(?:\s*(?:#.*|[rRuU]?("{3}|'{3})(?s:.*?)(?:\1|\Z)))*""")
_MADE = r"(?:auto(?:matically)?[- ]?generated|generated automatically|machine[- ]generated)"
_DECLARATION = re.compile(
    rf"""
    (?<![\w`'"@])@generated\b
    | \b(?:this|the\ following)\ (?:\w+\ )?(?:file|module|code)\ (?:is|was|has\ been)\s+
      (?:{_MADE.replace(" ", "[ ]")}|generated\ (?:by|from)\b(?=(?s:.*)\boverwrit))
    | ^\W*(?:file\ )?{_MADE.replace(" ", "[ ]")}(?:\ (?:file|code|module))?(?:\W*$|\ (?:by|from)\b)
    """.replace("[-[ ]]", "[- ]"),
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def is_generated(text: str) -> bool:
    header = _HEADER.match(text[:_HEADER_SIZE])
    return bool(header and _DECLARATION.search(header[0]))
