"""What a file tells the rest of the project once it has run, for others' obligations to rest on."""

from __future__ import annotations

from collections.abc import Callable

from ..file_analysis import FileAnalysis
from .arguments import argument_traits
from .hazards import hazard_traits
from .reach import reach_traits


def publish(analysis: FileAnalysis, is_installable: Callable[[str], bool]) -> None:
    """Tests count here too, since they are among the programs that must keep working."""
    recorder = analysis.recorder
    recorder.traits.update(dict.fromkeys(argument_traits(analysis, recorder.links)))
    recorder.traits.update(dict.fromkeys(hazard_traits(analysis)))
    if not analysis.is_test:
        recorder.traits.update(dict.fromkeys(reach_traits(analysis, is_installable)))
