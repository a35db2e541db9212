"""Every rule that a run can use, built in or plugged in."""

from __future__ import annotations

from functools import cache

from .. import codemods
from ..config.settings import Settings
from ..config.spelling import suggestion
from ..config.suppressions import UNUSED_IGNORE
from ..model.findings import UsageError
from ..model.rules import Rule
from .entry_points import installed_entry_points
from .kinds import Plugins

# Findings that no module in `codemods` gives. The second comes from `apply --trace`.
_OTHER_NAMES = (UNUSED_IGNORE, "runtime-mismatch")


@cache
def load_plugins(files: tuple[str, ...] = ()) -> Plugins:
    """The installed plug-ins and those in `files`. Raises `UsageError` if one fails to load."""
    entry_points = installed_entry_points()
    if not entry_points and not files:
        return Plugins()
    from .loading import load

    return load(entry_points, files, taken=[*codemods.rule_names(), *_OTHER_NAMES])


def all_rules(settings: Settings) -> list[Rule]:
    """Selected or not, as the fix of one rule may depend on the findings of another."""
    return [*codemods.builtin_rules(), *load_plugins(settings.plugins).rules]


def all_rule_names(settings: Settings) -> list[str]:
    """The names of `all_rules`, without importing the built-in ones."""
    return [*codemods.rule_names(), *(rule.name for rule in load_plugins(settings.plugins).rules)]


def selectable_names(settings: Settings) -> list[str]:
    transforms = load_plugins(settings.plugins).transforms
    return [*all_rule_names(settings), *_OTHER_NAMES, *(step.name for step in transforms)]


def can_report(settings: Settings, name: str) -> bool:
    """Whether a scan can give findings of this name. A transform has none."""
    return name in all_rule_names(settings) and (name != "pin-device" or bool(settings.pin_device))


def require_known_rules(settings: Settings) -> None:
    """Raise `UsageError` if the settings name a rule that does not exist."""
    known = selectable_names(settings)
    uses = [("select", settings.select), ("ignore", settings.ignore)]
    uses += [("per-file-ignores", rules) for _, rules in settings.per_file_ignores]
    for setting, names in uses:
        for name in names:
            if name not in known:
                raise UsageError(f"Unknown rule '{name}' in {setting}. {suggestion(name, known)}")
