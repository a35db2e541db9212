"""Flags that several commands share.

A flag that stands for a setting arrives under that setting's name, and as None if it was not
given, so a command can pass `**overrides` on to `open_workspace` or `load_settings`.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])


def _all_of(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _rule_list(
    _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
) -> tuple[str, ...] | None:
    names = tuple(name for value in values for name in re.findall(r"[^,\s]+", value))
    if values and not names:
        raise click.BadParameter("name at least one rule; `devicefix rules` lists them.")
    return names or None


def _device(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    if value is None or re.fullmatch(r"cpu|(cuda|mps|xpu|npu)(:[0-9]+)?", value):
        return value
    if re.fullmatch("[0-9]+", value):
        return f"cuda:{value}"
    raise click.BadParameter(f"'{value}' is not a device, such as cuda:0, mps or cpu.")


def complete_rule(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from ..config.settings import Settings
    from ..plugins.registry import selectable_names

    earlier, comma, start = typed.rpartition(",")
    names = selectable_names(Settings())
    return [f"{earlier}{comma}{name}" for name in names if name.startswith(start)]


def _rules_option(flag: str, description: str) -> Callable[[Any], Any]:
    return click.option(
        flag,
        metavar="RULE,...",
        multiple=True,
        callback=_rule_list,
        shell_complete=complete_rule,
        help=description,
    )


# A path that is missing or unreadable is a problem of that path, not of the whole run.
paths_argument = _all_of(
    click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
)

# select, ignore, exclude, unsafe_fixes, jobs, use_cache
shared_options = _all_of(
    _rules_option("--select", "Run only these rules."),
    _rules_option("--ignore", "Do not run these rules."),
    click.option(
        "--exclude",
        metavar="PATTERN",
        multiple=True,
        help="Skip the paths that match, written as in .gitignore. May be repeated.",
    ),
    click.option(
        "--unsafe-fixes/--no-unsafe-fixes",
        default=None,
        help="Also use fixes that could change what a working program computes.",
    ),
    click.option(
        "-j",
        "--jobs",
        metavar="N",
        type=click.IntRange(min=1),
        help="Use at most N processes. Default: one per core.",
    ),
    click.option(
        "--no-cache",
        "use_cache",
        is_flag=True,
        callback=lambda _context, _option, given: not given,
        help="Neither read nor write the cache.",
    ),
)

# baseline, no_baseline, stdin_filename: see `inputs.open_inputs`
input_options = _all_of(
    click.option(
        "--baseline",
        metavar="FILE",
        type=click.Path(dir_okay=False, resolve_path=True),
        help="Pass over the findings in this file. Default: devicefix-baseline.json, if it exists.",
    ),
    click.option("--no-baseline", is_flag=True, help="Include the findings in the baseline."),
    click.option(
        "--stdin-filename",
        metavar="FILE",
        help="Read this file's text from stdin, as an editor has it. The PATH - reads stdin too.",
    ),
)

# trace
trace_option = _all_of(
    click.option(
        "--trace",
        metavar="FILE",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Also take the mismatches that `devicefix run --trace FILE` recorded.",
    )
)

# traceback
traceback_option = _all_of(
    click.option(
        "--traceback",
        metavar="FILE",
        help="Take only the cause of the crash in FILE, a traceback or a log. - is stdin.",
    )
)

# plugins
plugin_option = _all_of(
    click.option(
        "--plugin",
        "plugins",
        metavar="FILE",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False, resolve_path=True),
        help="Run this Python file and use its rules, LibCST transformers and Bowler queries.",
    )
)

# pin_device
pin_device_option = _all_of(
    click.option(
        "--pin-device",
        metavar="DEVICE",
        callback=_device,
        help='Replace device_map="auto" by this one device, for a model that fits on it.',
    )
)

# dry_run, patch_dir, branch: the fields of `deliver.Destination`
output_options = _all_of(
    click.option("--dry-run", is_flag=True, help="Write nothing; print a diff for `git apply`."),
    click.option(
        "--patch-dir",
        metavar="DIR",
        type=click.Path(file_okay=False, path_type=Path),
        help="Leave the files alone; write one patch per rule into DIR, for `git am`.",
    ),
    click.option(
        "--branch",
        metavar="NAME",
        help="Leave the files alone; make one commit per rule on a new branch.",
    ),
)
