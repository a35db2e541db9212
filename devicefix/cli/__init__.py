"""The command line. Each command is the `command` of the module that bears its name."""

from .group import main

__all__ = ["main"]
