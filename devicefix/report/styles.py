"""ANSI styles. Click has these too, but a plain `check` does without importing it."""

from __future__ import annotations

import re
from typing import Literal

Style = Literal["bold", "underline", "red", "green", "yellow", "blue", "cyan"]

_CODES = {"bold": 1, "underline": 4, "red": 31, "green": 32, "yellow": 33, "blue": 34, "cyan": 36}


def style(text: str, *styles: Style) -> str:
    return "".join(f"\x1b[{_CODES[name]}m" for name in styles) + f"{text}\x1b[0m"


def unstyle(text: str) -> str:
    return re.sub(r"\x1b\[\d+m", "", text)
