"""Loads and saves the state of one project under one configuration."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from ....plugins.registry import load_plugins
from ..records import ScanState
from .codec import decode, encode
from .folder import CacheFolder, cache_home
from .key import cache_key

if TYPE_CHECKING:
    from ....config.settings import Settings
    from ....files.project import Project


class Store:
    def __init__(self, project: Project, settings: Settings) -> None:
        home = cache_home()
        self._folder = CacheFolder(home, project.root) if home else None
        self._key = cache_key(settings.analysis_options, load_plugins(settings.plugins))

    def load(self) -> ScanState | None:
        if self._folder and (content := self._folder.read(self._key)):
            with suppress(ValueError, TypeError):
                return decode(content)
        return None

    def save(self, state: ScanState) -> None:
        if self._folder:
            with suppress(TypeError):  # A plug-in put something other than data in a finding.
                self._folder.write(self._key, encode(state))
