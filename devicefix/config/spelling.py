"""Hints for misspelt names."""

from __future__ import annotations

from collections.abc import Iterable


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them all."""
    from difflib import get_close_matches

    choices = sorted(known)
    close = get_close_matches(name.lower().replace("_", "-"), choices, n=1)
    close = close or [choice for choice in choices if name and name in choice]
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(choices)}."
