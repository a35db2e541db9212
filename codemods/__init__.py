"""The built-in rules. Each public module is one rule, named after it."""

from __future__ import annotations

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from devicefix.model.rules import Rule


def rule_names() -> list[str]:
    """The names of the built-in rules, without importing them."""
    files = os.listdir(os.path.dirname(__file__))
    stems = (name[:-3] for name in files if name.endswith(".py") and not name.startswith("_"))
    return sorted(stem.replace("_", "-") for stem in stems)


def builtin_rules() -> list[Rule]:
    return [import_module(f".{name.replace('-', '_')}", __name__).RULE for name in rule_names()]
