"""What a rule reports. Paths are POSIX-style and relative to the project's root."""

from __future__ import annotations

from typing import Literal, NamedTuple

from .edits import Edit, Span


class Evidence(NamedTuple):
    """Another place that explains a finding, such as where the tensor meets another."""

    path: str
    line: int
    note: str


class Fix(NamedTuple):
    """Edits that are applied together or not at all.

    A fix that `needs` a key is applied only along with every finding that `provides` that key.
    """

    summary: str
    edits: tuple[Edit, ...]
    safe: bool = True
    needs: tuple[str, ...] = ()


class Condition(NamedTuple):
    """A test of the traits that the whole project gives to a class, function or attribute.

    `has` holds if the subject has any of the traits, and `lacks` if it has none of them.
    """

    test: Literal["has", "lacks"]
    subject: str
    traits: tuple[str, ...]


ConditionSet = tuple[Condition, ...]  # all of them hold
Location = tuple[str, Span]


class Obligation(NamedTuple):
    """What must be true for an edit to do no harm. It is, if any of the condition sets holds."""

    claim: str
    holds_if: tuple[ConditionSet, ...]


class Repair(NamedTuple):
    """Edits that a built-in rule proposes. Only `obligations.choose_fix` makes a `Fix` of them."""

    summary: str
    edits: tuple[Edit, ...]
    obligations: tuple[Obligation, ...]
    needs: tuple[str, ...] = ()
    at: Location | None = None  # where the finding is shown if this repair is the one chosen


class Finding(NamedTuple):
    """`also_at` lists other places where the same fault may be, or may have been, reported.

    An ignore comment, a baseline or a closed pull request that names one of them covers it too.
    """

    rule: str
    path: str
    span: Span
    message: str
    evidence: tuple[Evidence, ...] = ()
    fix: Fix | None = None
    provides: tuple[str, ...] = ()
    conditions: ConditionSet = ()
    repairs: tuple[Repair, ...] = ()  # best first; one of them becomes `fix`
    also_at: tuple[Location, ...] = ()

    def at_other_places(self) -> list[Finding]:
        others = (each for each in self.also_at if each != (self.path, self.span))
        return [self._replace(path=path, span=span) for path, span in others]


class Problem(NamedTuple):
    """A file that could not be handled."""

    path: str
    cause: str


class Cut(NamedTuple):
    """A place that was not looked at, as where a bound cut the analysis short."""

    path: str
    line: int  # 0 for the whole file
    cause: str
    cell: int = 0  # from 1, if a whole cell of a notebook is meant


GENERATED = "generated"  # the cause for a file that a tool writes


class FileError(Exception):
    """Raised with the cause when one file cannot be read, parsed, rewritten or written."""


class UsageError(Exception):
    """Raised with a message that names the remedy when a run cannot start."""


class Dependency(NamedTuple):
    """What the analysis of one file has used of another, and a digest of what that meant."""

    path: str
    parts: str  # with spaces between them
    digest: str


class PutOff(NamedTuple):
    """The costly work that an analysis left out, and what would make the project need it."""

    findings_if: tuple[ConditionSet, ...] = ()  # it has more findings if any of these holds
    subjects: tuple[str, ...] = ()  # it has more traits and links for these
    callees: str = ""  # and for the parameters of these functions, with spaces between them


class FileResult(NamedTuple):
    """All that analysing one file yields. Its findings may lie in files that it calls into."""

    findings: tuple[Finding, ...] = ()
    traits: tuple[tuple[str, str], ...] = ()  # (subject, trait)
    links: tuple[tuple[str, str], ...] = ()  # the second subject inherits the first one's traits
    depends_on: tuple[Dependency, ...] = ()
    problems: tuple[Problem, ...] = ()
    cuts: tuple[Cut, ...] = ()
    put_off: PutOff | None = None
    module_names: str = ""  # those looked for, with slashes between them
    unresolved_modules: str = ""  # those of them that are not in the project
