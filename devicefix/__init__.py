"""A codemod that ends PyTorch's "Expected all tensors to be on the same device".

The names in `__all__` are the whole public interface; every submodule is internal. They load on
first use, so that the command line and the simulator's child processes start fast.
"""

TYPE_CHECKING = False  # No import may come before `__main__` takes the project off the path.

if TYPE_CHECKING:
    import codemods as codemods  # Installed as devicefix.codemods, which checkers cannot see.

    from .api import (
        Evidence,
        FileError,
        FileFacts,
        Finding,
        Fix,
        Result,
        Rule,
        UsageError,
        check_paths,
        fix_paths,
        fix_source,
        span_of,
    )

__version__ = "0.1.0"
__all__ = [
    "Evidence",
    "FileError",
    "FileFacts",
    "Finding",
    "Fix",
    "Result",
    "Rule",
    "UsageError",
    "check_paths",
    "fix_paths",
    "fix_source",
    "span_of",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(".api", __name__), name)


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext devicefix`."""
    from importlib import import_module

    import_module(".crash.kernel", __name__).watch(shell)


def unload_ipython_extension(shell: object) -> None:
    from importlib import import_module

    import_module(".crash.kernel", __name__).unwatch(shell)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
