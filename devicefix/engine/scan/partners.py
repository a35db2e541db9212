"""Files that the analysis could not see into."""

from __future__ import annotations

from ...files.project import Project
from ...model.findings import FileError


def is_unreadable(project: Project, path: str) -> bool:
    """Whether the file itself is at fault, and not the analysis or a rule."""
    try:
        project.check_syntax(path)
    except FileError:
        return True
    return False
