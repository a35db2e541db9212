"""What a run has learnt from the project's files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

Part = tuple[str, str]  # a path, and a top-level name or one of the following

HEADER = ""  # the names that the file binds, and the few facts that hold for all of it
CODE = "*"  # all but its comments and blank lines
TEXT = "!"  # every character
MENTION = "?"  # before a name: whether the file's code holds that name


class Reads:
    __slots__ = ("module_names", "parts", "trees", "unresolved_modules")

    def __init__(self) -> None:
        self.parts: set[Part] = set()
        self.module_names: set[str] = set()  # looked for, so a new file of that name matters
        self.unresolved_modules: set[str] = set()
        self.trees: set[str] = set()  # the files whose nodes the run may hold

    def update(self, other: Reads) -> None:
        self.parts |= other.parts
        self.module_names |= other.module_names
        self.unresolved_modules |= other.unresolved_modules
        self.trees |= other.trees


class Listener:
    """Holds the reads of the run that is under way."""

    def __init__(self) -> None:
        self.reads = Reads()

    @contextmanager
    def into(self, reads: Reads) -> Iterator[None]:
        outer, self.reads = self.reads, reads
        try:
            yield
        finally:
            self.reads = outer
