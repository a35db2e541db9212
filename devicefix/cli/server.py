"""`devicefix server`"""

from __future__ import annotations

from typing import Any

import click

from . import options


@click.command("server")
@options.shared_options
@options.pin_device_option
@options.plugin_option
# Some editors add this flag to every server's command.
@click.option("--stdio", is_flag=True, expose_value=False, help="Has no effect.")
def command(**overrides: Any) -> None:
    """Run a language server on stdin and stdout, for an editor to start.

    It shows findings as you type, offers their fixes, and says where a tensor or module lives.
    """
    from ..server.protocol import serve

    serve(overrides)
