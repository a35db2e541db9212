"""The entry points of the rewriter."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from ..files.project import Project
from ..files.source import SourceFile
from ..model.edits import Edit
from ..model.findings import FileError
from .conflicts import find_conflicts
from .draft import Draft
from .editing import make_edits
from .format_settings import FormatSettings
from .formatting import format_drafts
from .sharing import Sharing
from .targets import Refusal, Target, locate, obstacle


class Rejection(NamedTuple):
    """Why a fix cannot be made. `rival` is the earlier fix that it conflicts with, if any."""

    reason: str
    rival: int | None = None


class Rewriter:
    """Without a project, no other file uses a module's names and no formatter is configured."""

    def __init__(self, project: Project | None = None) -> None:
        self._sharing = Sharing(project) if project else None
        self._format_settings = FormatSettings(project)

    def draft(
        self, source: SourceFile, fixes: Sequence[Sequence[Edit]]
    ) -> Draft | dict[int, Rejection]:
        """Make all of the fixes, or tell by index which stand in the way. Raises `FileError`."""
        draft = Draft(source)
        try:
            targets = locate(draft.document(), (edit for fix in fixes for edit in fix))
            if rejections := _rejections(fixes, targets):
                return rejections
            if targets:
                make_edits(draft, list(targets.values()), partial(self._is_shared, source.path))
        except Refusal as refusal:
            rejection = Rejection(refusal.reason)
            return {index: rejection for index, fix in enumerate(fixes) if refusal.edit in fix}
        except RecursionError:
            raise FileError("cannot be rewritten: it is nested too deeply") from None
        return draft

    def format(self, drafts: Iterable[Draft]) -> None:
        """Keep formatted files formatted. Many drafts at once share the formatter's processes."""
        format_drafts(drafts, self._format_settings)

    def _is_shared(self, path: str, name: str) -> bool:
        return self._sharing is not None and self._sharing.is_shared(path, name)


def apply_edits(source: SourceFile, edits: Iterable[Edit], project: Project | None = None) -> bytes:
    """The file's bytes after all of the edits. Raises `FileError` if any cannot be made."""
    rewriter = Rewriter(project)
    draft = rewriter.draft(source, [list(edits)])
    if not isinstance(draft, Draft):
        raise FileError(f"cannot be rewritten: {draft[0].reason}")
    rewriter.format([draft])
    return source.encode(draft.splices())


def _rejections(
    fixes: Sequence[Sequence[Edit]], targets: dict[Edit, Target]
) -> dict[int, Rejection]:
    obstacles = {edit: reason for edit, target in targets.items() if (reason := obstacle(target))}
    conflicts = find_conflicts(targets.values())
    owners: dict[Edit, int] = {}
    rejections = {}
    for index, fix in enumerate(fixes):
        rivals = [rival for edit in fix for rival in conflicts.get(edit, ())]
        if reasons := [obstacles[edit] for edit in fix if edit in obstacles]:
            rejections[index] = Rejection(reasons[0])
        elif not set(fix).isdisjoint(rivals):
            rejections[index] = Rejection("two of its edits change the same code")
        elif winners := [owners[rival] for rival in rivals if rival in owners]:
            rejections[index] = Rejection("another fix changes the same code", min(winners))
        else:
            for edit in fix:
                owners.setdefault(edit, index)
    return rejections
