"""Finds the faults of a project, checking only the files that need it."""

from .filtering import Reason, Withheld
from .incremental import Progress
from .scanner import Scan, scan

__all__ = ["Progress", "Reason", "Scan", "Withheld", "scan"]
