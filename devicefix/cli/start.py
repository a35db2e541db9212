"""The program's entry point.

Importing Click costs a third of a check of one file, which hooks and editors run all day. So the
plainest forms of `check` are read here. All else goes to Click, every mistake included.
"""

from __future__ import annotations

import gc
import os
import re
import sys
from collections.abc import Sequence
from typing import Any

from ..engine.scan.collector import collector_paused
from .console import errors_as_status

FORMATS = ("full", "concise", "json", "sarif", "github")


def start() -> None:
    # On Windows, Click also expands the wildcards that the shell leaves.
    arguments = plain_check(sys.argv[1:]) if os.name == "posix" else None
    if arguments is None:
        from .group import main

        main(prog_name="devicefix")
        return
    with errors_as_status(), collector_paused():
        from .checking import run_check

        status = run_check(**arguments)
    gc.freeze()  # Spares the exit a collection of all that was imported.
    raise SystemExit(status)


def plain_check(words: Sequence[str]) -> dict[str, Any] | None:
    """The arguments of a `check` that has only paths, `--format`, `--jobs` and `--no-cache`."""
    if not words or words[0] != "check":
        return None
    arguments: dict[str, Any] = {}
    paths = []
    rest = iter(words[1:])
    for word in rest:
        if not word.startswith("-"):
            paths.append(word)
        elif word == "--no-cache":
            arguments["use_cache"] = False
        else:
            flag, has_value, value = word.partition("=")
            value = value if has_value else next(rest, "")
            if flag == "--format" and value in FORMATS:
                arguments["output_format"] = value
            elif flag == "--jobs" and re.fullmatch("[1-9][0-9]{0,3}", value):
                arguments["jobs"] = int(value)
            else:
                return None
    return {"paths": tuple(paths), **arguments}
