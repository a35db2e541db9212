"""Quick fixes, "fix all" and "ignore this"."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lsprotocol import types

from ..config.suppressions import UNUSED_IGNORE
from ..engine.plan.fix_status import describe_scan
from ..engine.plan.planner import plan_fixes, preview
from ..engine.plan.selection import Needs, files_of
from ..engine.scan import Scan, scan
from ..model.findings import Finding
from .diagnostics import diagnostic
from .ignoring import ignore_edit
from .view import DocumentEdits, View

QUICK_FIX = types.CodeActionKind.QuickFix.value
FIX_ALL = "source.fixAll.devicefix"
_NOTEBOOK = "notebook."  # VS Code asks for these kinds once for a notebook, and not for each cell
KINDS = [QUICK_FIX, FIX_ALL, _NOTEBOOK + FIX_ALL]


class Abilities(NamedTuple):
    """What the editor can do with an action."""

    checks_versions: bool
    asks_for_edits_later: bool


class Actions:
    """The actions for one open document."""

    def __init__(self, view: View, uri: str, abilities: Abilities) -> None:
        self._view, self._uri, self._abilities = view, uri, abilities
        self._path = view.path_of(uri)
        self._findings = view.findings_in(self._path)

    def offered(self, where: types.Range, only: Sequence[str] | None) -> list[types.CodeAction]:
        actions: list[types.CodeAction] = []
        if _is_wanted(QUICK_FIX, only):
            actions += self._quick_fixes(where)
        kind = next((kind for kind in KINDS[1:] if _is_wanted(kind, only)), None)
        if kind and any(map(self._is_fixed_by_default, self._findings)):
            action = types.CodeAction("devicefix: Fix all in this file", kind, data=self._uri)
            # Editors ask at every move of the cursor, and a plan takes long.
            is_lazy = self._abilities.asks_for_edits_later and not only
            action.edit = None if is_lazy else self.fix_all()
            actions += [action] if is_lazy or action.edit else []
        return actions

    def fix_all(self) -> types.WorkspaceEdit | None:
        """What `apply` does to this file, along with the fixes elsewhere that those need."""
        view = self._view
        found, targets = self._widened(self._findings)
        keys = {
            key
            for each in _needs(found).closure(self._findings)
            for key in (each.fix.needs if each.fix else ())
        }

        def is_wanted(finding: Finding, _changes: object) -> bool:
            if finding.path != self._path:
                return not keys.isdisjoint(finding.provides)
            return self._is_in_sight([finding])

        plan = plan_fixes(
            view.project,
            view.settings,
            targets,
            transforms=(),
            review=is_wanted if len(targets) > 1 or view.broken else None,
            earlier=found,
        )
        return self._workspace_edit(view.edits(plan.changes))

    def _is_fixed_by_default(self, finding: Finding) -> bool:
        return finding.fix is not None and (finding.fix.safe or self._view.settings.unsafe_fixes)

    def _quick_fixes(self, where: types.Range) -> Iterator[types.CodeAction]:
        view = self._view
        shown = {}
        for finding in self._findings:
            uri, underlined = diagnostic(view, finding)
            first, last = underlined.range.start.line, underlined.range.end.line
            if uri == self._uri and first <= where.end.line and where.start.line <= last:
                shown[finding] = underlined
        if not shown:
            return
        found, _ = self._widened(shown)
        items = describe_scan(view.project, view.settings, found)
        status = {each: item.fix for each, item in zip(found.findings, items, strict=True)}
        for finding, underlined in shown.items():
            group = _needs(found).closure([finding])
            if finding.fix and status.get(finding) and self._is_in_sight(group):
                is_safe = status[finding] == "safe"
                if edit := self._workspace_edit(view.edits(preview(view.project, group))):
                    title = _title(finding.fix.summary, files_of(group) - {self._path}, is_safe)
                    yield types.CodeAction(title, QUICK_FIX, [underlined], is_safe, edit=edit)
        for finding, underlined in shown.items():
            if finding.rule != UNUSED_IGNORE:
                edit = self._workspace_edit([ignore_edit(view, finding)])
                title = f"devicefix: Ignore {finding.rule} here"
                yield types.CodeAction(title, QUICK_FIX, [underlined], edit=edit)

    def _widened(self, findings: Iterable[Finding]) -> tuple[Scan, list[str]]:
        """A scan whose targets are this file and all that these fixes may change."""
        view = self._view
        group = _needs(view.found).closure(findings)
        paths = {self._path, *files_of(group), *(each.path for each in group)}
        targets, _ = view.project.select(view.project.root / p for p in paths - view.broken.keys())
        return scan(view.project, view.settings, targets, earlier=view.found), targets

    def _is_in_sight(self, group: Sequence[Finding]) -> bool:
        """Text that does not parse may hold another part of the fix."""
        return not self._view.broken or not any(each.fix and each.fix.needs for each in group)

    def _workspace_edit(self, edits: Iterable[DocumentEdits]) -> types.WorkspaceEdit | None:
        if not (edits := list(edits)):
            return None
        if not self._abilities.checks_versions:
            return types.WorkspaceEdit({document.uri: each for document, each in edits})
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(
                    types.OptionalVersionedTextDocumentIdentifier(document.uri, document.version),
                    each,
                )
                for document, each in edits
            ]
        )


def _needs(found: Scan) -> Needs:
    return Needs([*found.findings, *(entry.finding for entry in found.withheld)])


def _is_wanted(kind: str, only: Sequence[str] | None) -> bool:
    return not only or any(f"{kind}.".startswith(f"{prefix}.") for prefix in only)


def _title(summary: str, other_files: set[str], is_safe: bool) -> str:
    notes = [] if is_safe else ["unsafe"]
    if other_files:
        others = min(other_files) if len(other_files) == 1 else f"{len(other_files)} other files"
        notes.append(f"also changes {others}")
    return f"devicefix: {summary.rstrip('.')}" + (f" ({'; '.join(notes)})" if notes else "")
