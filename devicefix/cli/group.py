"""The `devicefix` program: finds the command and turns errors into exit statuses."""

from __future__ import annotations

import io
import sys
from importlib import import_module
from typing import Any

import click

from .. import __version__
from ..config.spelling import suggestion
from ..model.findings import UsageError
from .console import FAILED, INTERRUPTED, error

COMMANDS = ("check", "apply", "migrate", "run", "verify", "bot", "rules", "explain", "completion")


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
        if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise  # Click handles these, the closed pipe in silence.
        except (KeyboardInterrupt, click.Abort):
            error("interrupted")
            ctx.exit(INTERRUPTED)
        except (UsageError, OSError) as cause:
            error(str(cause))
            ctx.exit(FAILED)
        except Exception:
            # Python's own status for a crash is 1, which a script would read as "findings".
            sys.excepthook(*sys.exc_info())
            error("devicefix crashed. This is a bug; please report it with the text above.")
            ctx.exit(FAILED)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, "-V", "--version", message="devicefix %(version)s")
def main() -> None:
    """Find and fix the causes of PyTorch's "Expected all tensors to be on the same device".

    Start with `devicefix check`, or see the fixes with `devicefix apply --dry-run`.
    """
