"""What a file tells the rest of the project once it has run, for others' obligations to rest on."""

from __future__ import annotations

from collections.abc import Callable

from ..file_analysis import FileAnalysis
from .arguments import Passed, tell_of_calls
from .hazards import hazard_traits
from .reach import reach_traits


def publish(analysis: FileAnalysis, is_installable: Callable[[str], bool]) -> list[Passed]:
    """Gives the arguments that are left to prove.

    Tests count here too, since they are among the programs that must keep working.
    """
    recorder = analysis.recorder
    to_prove = tell_of_calls(analysis)
    recorder.traits.update(dict.fromkeys(hazard_traits(analysis)))
    if not analysis.is_test:
        recorder.traits.update(dict.fromkeys(reach_traits(analysis, is_installable)))
    return to_prove
