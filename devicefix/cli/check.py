"""`devicefix check`"""

from __future__ import annotations

from typing import Any

import click

from . import options
from .checking import run_check
from .start import FORMATS


@click.command("check")
@options.paths_argument
@click.option(
    "--format",
    "output_format",
    type=click.Choice(FORMATS),
    default="full",
    help="How to print the findings. Default: full.",
)
@click.option("--show-fixes", is_flag=True, help="Add the edits of each fix (full and json).")
@click.option("--show-skipped", is_flag=True, help="List every place that was not looked at.")
@click.option("--statistics", is_flag=True, help="Count the findings of each rule instead.")
@click.option("--write-baseline", is_flag=True, help="Accept the present findings in the baseline.")
@options.traceback_option
@options.trace_option
@options.input_options
@options.shared_options
@options.pin_device_option
@options.plugin_option
def command(**arguments: Any) -> None:
    """Report device faults; change no source file.

    PATH defaults to the current folder. The exit status is 0 if nothing was found, 1 if something
    was, and 2 if a file could not be handled.
    """
    raise SystemExit(run_check(**arguments))
