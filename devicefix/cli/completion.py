"""`devicefix completion`"""

from __future__ import annotations

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print a script that completes commands, flags and rules.

    \b
    bash, zsh: eval "$(devicefix completion bash)"
    fish:      devicefix completion fish | source
    """
    program = context.find_root().command
    click.echo(_SHELLS[shell](program, {}, "devicefix", "_DEVICEFIX_COMPLETE").source())
