"""The Click group that holds the commands."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import click

from .. import __version__
from ..config.spelling import suggestion
from .console import errors_as_status

COMMANDS = (
    "check",
    "apply",
    "migrate",
    "run",
    "verify",
    "bot",
    "server",
    "rules",
    "explain",
    "completion",
)


class LazyGroup(click.Group):
    """Imports only the command that runs, which keeps start-up short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = import_module(f".{cmd_name}", __package__).command
            return command
        if not ctx.resilient_parsing and not cmd_name.startswith("-"):
            ctx.fail(f"No such command '{cmd_name}'. {suggestion(cmd_name, COMMANDS)}")
        return None

    def invoke(self, ctx: click.Context) -> Any:
        with errors_as_status(click.ClickException, click.exceptions.Exit):
            return super().invoke(ctx)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, "-V", "--version", message="devicefix %(version)s")
def main() -> None:
    """Find and fix the causes of PyTorch's "Expected all tensors to be on the same device".

    Start with `devicefix check`, or see the fixes with `devicefix apply --dry-run`.
    """
