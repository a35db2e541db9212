"""Names everything, other than the project itself, that a state depends on."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from functools import cache

import devicefix

from .... import codemods
from ....model.rules import AnalysisOptions
from ....plugins.kinds import Plugins
from ..fingerprints import digest_of, stamp_of

_PACKAGE = os.path.dirname(devicefix.__file__)


def cache_key(options: AnalysisOptions, plugins: Plugins) -> str:
    parts = [sys.version, _code_stamps(plugins), repr(options)]
    return digest_of("\0".join(parts).encode(errors="surrogatepass"))


@cache  # A process goes on running the code that it loaded, whatever happens on disk.
def _code_stamps(plugins: Plugins) -> str:
    files = {*_files_under(_PACKAGE), *_files_under(os.path.dirname(codemods.__file__))}
    files.update(module for file in plugins.files for module in _plugin_modules(file))
    return "\0".join(f"{file}:{_stamp(file)}" for file in sorted(files))


def _files_under(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != "__pycache__"]
        yield from (f"{parent}/{name}" for name in names)


def _plugin_modules(file: str) -> Iterator[str]:
    """The plug-in's file, and the loaded modules beside it, which may be its helpers."""
    yield file
    folder = os.path.dirname(file)
    while os.path.exists(os.path.join(folder, "..", "__init__.py")):
        folder = os.path.dirname(folder)
    for module in list(sys.modules.values()):
        origin = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(origin, str) and origin.startswith(os.path.join(folder, "")):
            yield origin


def _stamp(file: str) -> str:
    try:
        return stamp_of(os.stat(file))
    except OSError:
        return ""
