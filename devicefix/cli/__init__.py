"""The command line. Each command is the `command` of the module that bears its name.

`start.start` is the program. `main` is the Click group behind it, which loads on first use.
"""


def __getattr__(name: str) -> object:
    if name != "main":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .group import main

    return main
