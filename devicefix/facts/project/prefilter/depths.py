"""How far the analysis of a file goes."""

from __future__ import annotations

from enum import IntEnum


class Depth(IntEnum):
    NOTHING = 0  # code for another framework
    CLASSES = 1  # no function is run; only the bases of the classes are noted
    OWN_CODE = 2  # calls into other files are read only where they may show something
    EVERYTHING = 3
