"""The settings of one run: the project's configuration, overridden by the caller's."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..files.patterns import Base
from ..files.root import DEFAULT_BASELINE
from ..model.libraries import Library
from ..model.rules import AnalysisOptions
from .file import read_configuration


class BaselineFile(NamedTuple):
    name: str  # absolute, or relative to the root
    base: Base = Base()


class Settings(NamedTuple):
    """The settings at the root. `at` gives those of a file, and `override` changes them all."""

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
    other_baselines: tuple[BaselineFile, ...] = ()  # of the projects in and around this one
    base: Base = Base()  # where the patterns of `per_file_ignores` start
    inner: tuple[Settings, ...] = ()  # of folders that have their own, innermost first
    libraries: tuple[Library, ...] = ()
    counts_every_placement: bool = False  # for a port, also those that no caller reaches yet
    home: str = ""  # the prefix of the innermost project that holds all named paths

    def at(self, path: str) -> Settings:
        return next((each for each in self.inner if path.startswith(each.base.below)), self)

    def override(self, **fields: Any) -> Settings:
        """The same settings with these values in every folder."""
        if "baseline" in fields:
            fields["other_baselines"] = ()
        return self._replace(**fields, inner=tuple(each._replace(**fields) for each in self.inner))

    def also_selecting(self, rule: str) -> Settings:
        inner = tuple(each.also_selecting(rule) for each in self.inner)
        return self._replace(select=self.select and (*self.select, rule), inner=inner)

    @property
    def baselines(self) -> list[BaselineFile]:
        return [*([BaselineFile(self.baseline)] if self.baseline else ()), *self.other_baselines]

    @property
    def analysis_options(self) -> AnalysisOptions:
        loaders = (name for each in (self, *self.inner) for name in each.loaders)
        libraries = tuple(library for each in (self, *self.inner) for library in each.libraries)
        return AnalysisOptions(
            tuple(dict.fromkeys(loaders)), self.pin_device, self.counts_every_placement, libraries
        )

    def selects(self, rule: str) -> bool:
        return (not self.select or rule in self.select) and rule not in self.ignore

    def ignores_in(self, path: str, rule: str) -> bool:
        """Whether `ignore` or `per-file-ignores` turns the rule off for a path from the root."""
        own = self.at(path)
        globs = tuple(glob for glob, rules in own.per_file_ignores if rule in rules)
        return rule in own.ignore or own.base.covers(globs, path)


def load_settings(root: Path, **overrides: Any) -> Settings:
    """Read the configuration in `root`, or raise `UsageError`. An override of None is skipped.

    `ignore` and `exclude` add to the configured lists, and the others replace their setting.
    A rule that `select` names is run even if the configuration ignores it, and an empty
    `baseline` turns the baseline off.
    """
    return overridden(configured(root, read_configuration(root)), overrides)


def configured(folder: Path, values: Mapping[str, Any] | None) -> Settings:
    settings = Settings(**values or {})
    if settings.baseline is None and (folder / DEFAULT_BASELINE).is_file():
        return settings._replace(baseline=DEFAULT_BASELINE)
    return settings


def overridden(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    given = {name: value for name, value in overrides.items() if value is not None}
    selected = given.get("select", ())
    still_ignored = tuple(rule for rule in settings.ignore if rule not in selected)
    given["ignore"] = (*still_ignored, *given.get("ignore", ()))
    given["exclude"] = (*settings.exclude, *given.get("exclude", ()))
    given["baseline"] = given.get("baseline", settings.baseline) or None
    return settings._replace(**given)
