"""Names for findings that outlast moved lines, reformatting and renamed functions."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable
from hashlib import sha256

from ..config.baseline import entries_of
from ..files.project import Project
from ..model.findings import Finding

_CODE_DIGITS, _SCOPE_DIGITS = 8, 3
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Fingerprints:
    """Each is a digest of the file, rule and code, then one of the enclosing function."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._scopes: dict[str, list[tuple[range, str]]] = {}
        self._known: dict[Finding, str] = {}

    def of(self, finding: Finding) -> str:
        if finding not in self._known:
            (entry,) = entries_of([finding], self._project.text)
            scopes = self._scopes_in(finding.path)
            scope = (name for lines, name in scopes if finding.span.line in lines)
            self._known[finding] = digest(entry, _CODE_DIGITS) + digest(scope, _SCOPE_DIGITS)
        return self._known[finding]

    def recognise(self, findings: Iterable[Finding], remembered: Collection[str]) -> set[str]:
        """The fingerprints of those findings that are remembered.

        One that is remembered and gone may live on in a renamed function, so pass all findings.
        """
        names = {
            (self.of(finding), self.of(place))
            for finding in findings
            for place in (finding, *finding.at_other_places())
        }
        present = {alias for _, alias in names}
        moved = {name[:_CODE_DIGITS] for name in remembered if name not in present}
        return {
            name for name, alias in names if alias in remembered or alias[:_CODE_DIGITS] in moved
        }

    def _scopes_in(self, path: str) -> list[tuple[range, str]]:
        if path not in self._scopes:
            self._scopes[path] = [
                (range(node.lineno, (node.end_lineno or 0) + 1), node.name)
                for node in ast.walk(self._project.parse(path))
                if isinstance(node, _SCOPES)
            ]
        return self._scopes[path]


def digest(parts: Iterable[str], digits: int) -> str:
    return sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()[:digits]
