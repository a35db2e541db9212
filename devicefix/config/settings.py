"""The settings of one run: the project's configuration, overridden by the caller's."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ..files.patterns import Patterns
from ..model.rules import AnalysisOptions
from .file import read_configuration

DEFAULT_BASELINE = "devicefix-baseline.json"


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
        globs = tuple(glob for glob, rules in self.per_file_ignores if rule in rules)
        return bool(globs) and _patterns(globs).covers(path)


@cache
def _patterns(globs: tuple[str, ...]) -> Patterns:
    return Patterns(glob[1:] if glob.startswith("./") else glob for glob in globs)


def load_settings(root: Path, **overrides: Any) -> Settings:
    """Read the configuration in `root`, or raise `UsageError`. An override of None is skipped.

    `ignore` and `exclude` add to the configured lists, and the others replace their setting.
    A rule that `select` names is run even if the configuration ignores it, and an empty
    `baseline` turns the baseline off.
    """
    settings = Settings(**read_configuration(root))
    if settings.baseline is None and (root / DEFAULT_BASELINE).is_file():
        settings = settings._replace(baseline=DEFAULT_BASELINE)
    given = {name: value for name, value in overrides.items() if value is not None}
    selected = given.get("select", ())
    still_ignored = tuple(rule for rule in settings.ignore if rule not in selected)
    given["ignore"] = (*still_ignored, *given.get("ignore", ()))
    given["exclude"] = (*settings.exclude, *given.get("exclude", ()))
    given["baseline"] = given.get("baseline", settings.baseline) or None
    return settings._replace(**given)
