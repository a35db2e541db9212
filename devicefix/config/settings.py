"""The settings of one run: the project's configuration, overridden by the caller's."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from ..model.rules import AnalysisOptions
from .file import read_configuration
from .globs import matches


class Settings(NamedTuple):
    select: tuple[str, ...] = ()  # empty selects every rule
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    per_file_ignores: tuple[tuple[str, tuple[str, ...]], ...] = ()  # (pattern, rules)
    unsafe_fixes: bool = False
    loaders: tuple[str, ...] = ()
    pin_device: str | None = None
    jobs: int | None = None  # None leaves the number of processes to the engine
    use_cache: bool = True
    plugins: tuple[str, ...] = ()  # files named by the caller, never by the configuration
    baseline: str | None = None  # absolute, or relative to the root

    @property
    def analysis_options(self) -> AnalysisOptions:
        return AnalysisOptions(self.loaders, self.pin_device)

    def selects(self, rule: str) -> bool:
        return (not self.select or rule in self.select) and rule not in self.ignore

    def ignores_in(self, path: str, rule: str) -> bool:
        """Whether `per-file-ignores` turns the rule off for a path relative to the root."""
        return any(rule in rules and matches(glob, path) for glob, rules in self.per_file_ignores)


def load_settings(root: Path, **overrides: Any) -> Settings:
    """Read the configuration in `root`, or raise `UsageError`. An override of None is skipped.

    `ignore` and `exclude` add to the configured lists, and the others replace their setting.
    A rule that `select` names is run even if the configuration ignores it.
    """
    settings = Settings(**read_configuration(root))
    given = {name: value for name, value in overrides.items() if value is not None}
    selected = given.get("select", ())
    still_ignored = tuple(rule for rule in settings.ignore if rule not in selected)
    given["ignore"] = (*still_ignored, *given.get("ignore", ()))
    given["exclude"] = (*settings.exclude, *given.get("exclude", ()))
    return settings._replace(**given)
