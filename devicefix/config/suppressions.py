"""`# devicefix: ignore[rule]` comments: what each one covers, and which are not needed."""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..model.edits import Span
from ..model.findings import Finding
from .spelling import suggestion

if TYPE_CHECKING:
    from tokenize import TokenInfo

MARKER = "devicefix"  # A file without this word has no suppression.
UNUSED_IGNORE = "unused-ignore"
UNUSED_IGNORE_DOC = """An ignore comment hides no finding, or names no known rule.

## Cause
The code was repaired or the rule's name is misspelt. Left there, the comment would hide the next
fault in that statement.

## Before
```python
mask = torch.ones(n, device=x.device)  # devicefix: ignore[tensor-factory]
```

## After
```python
mask = torch.ones(n, device=x.device)
```

## Safety
There is no fix: devicefix never removes a comment.
"""

# Text after a bare `ignore` is likelier a rule without its brackets than a wish to ignore all.
_DIRECTIVE = (
    r"#\s*devicefix\s*:\s*ignore(?P<file>-file)?(?![\w-])"
    r"\s*(?:\[(?P<rules>[^\]#]*)\]|(?P<every>(?=#|--|$)))?"
)
_WHOLE_FILE = (1, sys.maxsize)


class Suppression(NamedTuple):
    span: Span  # of the comment
    rules: tuple[str, ...] | None  # None stands for every rule
    first_line: int
    last_line: int

    @property
    def covers_file(self) -> bool:
        return (self.first_line, self.last_line) == _WHOLE_FILE

    def names(self, rule: str) -> bool:
        return self.rules is None or rule in self.rules

    def covers(self, finding: Finding) -> bool:
        return self.first_line <= finding.span.line <= self.last_line and self.names(finding.rule)


def read_suppressions(text: str) -> tuple[Suppression, ...]:
    """The comments of one file, each with the lines that it covers.

    A comment covers the statement that it stands in or above; of a compound statement, only the
    header. Above all code but the docstring, or spelt `ignore-file`, it covers the file.
    """
    if MARKER not in text or not re.search(_DIRECTIVE, text):
        return ()
    found = []
    for lines, comments, is_first in _statements(text):
        for comment in comments:
            if match := re.search(_DIRECTIVE, comment.string):
                heads_file = is_first and not lines[0] <= comment.start[0] <= lines[1]
                covered = _WHOLE_FILE if match["file"] or heads_file else lines
                found.append(Suppression(_span(comment, match), _rules(match), *covered))
    return tuple(found)


def unused_suppressions(
    path: str,
    suppressions: Iterable[Suppression],
    findings: Collection[Finding],
    known_rules: Collection[str],
    has_run: Callable[[str], bool],
) -> Iterator[Finding]:
    """Report the comments that hide none of `findings`, which are all those of the file.

    A comment is not blamed for a rule that `has_run` denies: it may be needed in another run.
    """
    for suppression in suppressions:
        hidden = {finding.rule for finding in findings if suppression.covers(finding)}
        complaints = []
        if suppression.rules is None:
            if not hidden:
                complaints.append("This comment hides no finding; remove it.")
        elif not suppression.rules:
            complaints.append("This comment names no rule; write `ignore[rule]`.")
        for rule in suppression.rules or ():
            if rule not in known_rules:
                complaints.append(f"There is no rule '{rule}'. {suggestion(rule, known_rules)}")
            elif rule not in hidden and has_run(rule):
                complaints.append(f"There is no `{rule}` finding to ignore here.")
        if complaints:
            yield Finding(UNUSED_IGNORE, path, suppression.span, " ".join(complaints))


class _Statement(NamedTuple):
    lines: tuple[int, int]
    comments: list[TokenInfo]  # in and above it
    is_first: bool  # no code but a docstring comes before it


def _statements(text: str) -> Iterator[_Statement]:
    import tokenize

    layout = (tokenize.NL, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)
    comments: list[TokenInfo] = []
    first_line, is_first, seen_code = 0, True, False
    try:
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.COMMENT:
                comments.append(token)
            elif token.type == tokenize.NEWLINE:
                yield _Statement((first_line, token.start[0]), comments, is_first)
                comments, first_line, is_first = [], 0, not seen_code
            elif token.type not in layout:
                first_line = first_line or token.start[0]
                seen_code = seen_code or token.type != tokenize.STRING
    except (tokenize.TokenError, SyntaxError):
        return  # The parser reports the file.
    yield _Statement((0, 0), comments, is_first)


def _rules(match: re.Match[str]) -> tuple[str, ...] | None:
    if match["every"] is not None:
        return None
    return tuple(re.findall(r"[^\s,]+", match["rules"] or ""))


def _span(comment: TokenInfo, match: re.Match[str]) -> Span:
    line, offset = comment.start
    start = len(comment.line[: offset + match.start()].encode())
    return Span(line, start, line, start + len(match[0].rstrip().encode()))


def ignores_whole_file(data: bytes) -> bool:
    """Whether a comment covers the file for every rule. The file need not be Python."""
    in_header = True
    for line in data.decode("utf-8-sig", errors="replace").splitlines():
        in_header = in_header and line.lstrip()[:1] in ("", "#")
        match = re.search(_DIRECTIVE, line)
        if match and match["every"] is not None and (match["file"] or in_header):
            return True
    return False
