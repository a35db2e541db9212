"""What one file can tell the rest of the project about a class, a parameter or an attribute.

A finding that depends on such knowledge carries conditions, which `conclusions` tests once all
files are in.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...model.findings import Condition, ConditionSet
from .places import FIRST_GPU, Parameter, Place

if TYPE_CHECKING:
    from .frames import Frame
    from .values import Instance

PROJECT = "project"

# Of the project
DEFAULT_DEVICE = "default device"  # new tensors may be on a GPU from the start
SEEDED = "seeded"
SELECTS_GPU = "selects gpu"  # "cuda" is not always the first GPU
DISTRIBUTED = "distributed"
CPU_BACKEND = "cpu backend"  # a process group may use gloo
GPU_BACKEND = "gpu backend"
USES_GPU = "uses a gpu"
ASKS_FOR_GPU = "asks whether there is a gpu"  # and so is meant to run without one too
HAS_SCRIPTS = "has scripts"
DEFINES_NUMPY = "defines numpy"  # a class of its own has `.numpy()`, and may lack `.cpu()`

# Of the project: what it does to some module, whose class is often out of sight
LISTS_BUFFERS = "lists buffers"
BROADCASTS = "broadcasts buffers"
EMPTIES = "empties modules"
SCRIPTS = "scripts modules"
TRACES = "traces modules"
OFFLOADS = "offloads weights"
REPLACES_LAYERS = "replaces layers"
SWAPS_LAYERS = "swaps layers"  # in a loop over a module's layers, for anything
KEEPS_GROUPS = "keeps parameter groups"  # of an optimizer
QUANTISES = "quantises modules"
REPLICATES = "replicates modules"

# Of a file
SETS_DEFAULT_DEVICE = "sets the default device"  # at its top level, and so for all of it
PUBLIC = "public"  # part of a package that others install

# Of a class; those that it holds and its bases inherit them
CAST = "cast"
PRETRAINED = "pretrained"
CPU_ONLY = "cpu only"  # part of a dataset
RUN_ON_CPU = "run on the cpu"  # by a script that places nothing
MOVED_AGAIN = "moved again"  # after an earlier move or a call
OPEN = "open"  # code out of sight may put it on any device
MODULE = "module"
SPREAD = "spread"  # dispatched or replicated

# Of a class or a parameter: where the project puts it
ON_FIRST_GPU = "on first gpu"
ON_OTHER_GPU = "on other gpu"
ON_DETECTED = "on a gpu if there is one"
ON_VARIABLE = "on variable"
ON_CPU = "on cpu"
ANYWHERE = "anywhere"
ON_GPU = (ON_FIRST_GPU, ON_OTHER_GPU, ON_DETECTED, ON_VARIABLE, ANYWHERE)

NOT_A_TENSOR = "not a tensor"

# Of `type_of` a parameter: what calls are proven to pass
GIVEN_TENSOR = "given a tensor"
GIVEN_SEQUENCE = "given a sequence"
GIVEN_OTHER = "given something else"
GIVEN_UNPROVEN = "given something unproven"
GIVEN_SCALAR = "given what may be 0-dim"

# Of `calls_of` a function
CALLED = "called"
ESCAPES = "escapes"  # it is handed on as a value, so some of its calls may be out of sight

# Of a `device` parameter
PASSED = "passed"
OMITTED = "omitted"

# Of an attribute, or of a dispatched model
MOVED = "moved"
SENT = "sent"  # some code calls `.to()` on an attribute of this name
RESULT_PLACED = "result placed"  # of a function: a caller deals with its CPU result
ASSIGNED = "assigned"  # from outside its class
ASSIGNED_OTHER = "assigned something else"  # than a tensor
REPLACED = "replaced"  # a layer, by what may have no weights or may take inputs from any device
OVERRIDDEN = "overridden"  # by a subclass
HELD = "held"  # used on the CPU somewhere


def placement(place: Place | None) -> str:
    if place is None or place.kind in ("variable", "model"):
        return ON_VARIABLE
    if place.kind == "fixed":
        return ON_FIRST_GPU if place == FIRST_GPU else ON_OTHER_GPU
    return ON_CPU if place.kind == "cpu" else ANYWHERE


def mark(frame: Frame, instance: Instance, trait: str) -> None:
    """Give a trait to the instance's class, or to the classes in a container of layers."""
    if instance.cls:
        frame.analysis.add_trait(frame, instance.cls.subject, trait)
    else:
        for subject in instance.holds:
            frame.analysis.add_trait(frame, subject, trait)


def attribute_named(name: str) -> str:
    """The subject for an attribute of an object whose class is not known."""
    return f"*.{name}"


def type_of(parameter: str) -> str:
    return f"{parameter} type"


def function_in(subject: str) -> str | None:
    """The function's subject, if this one is the type of one of its parameters."""
    return subject.rpartition("(")[0] if subject.endswith(" type") else None


def calls_of(function: str) -> str:
    return f"{function} calls"


def reach_of(function: str) -> str:
    """It inherits the placements of the modules that call the function."""
    return f"{function} reach"


def has(subject: str, *traits: str) -> Condition:
    return Condition("has", subject, traits)


def lacks(subject: str, *traits: str) -> Condition:
    return Condition("lacks", subject, traits)


def reaches_gpu(parameter: Parameter | None) -> list[ConditionSet]:
    """An input counts unless the project passes it CPU tensors and nothing else."""
    if parameter is None:
        return [()]
    subject = parameter.subject
    if parameter.cpu_by_default:
        return [(has(subject, *ON_GPU),)]
    against = (ON_CPU, NOT_A_TENSOR) if parameter.untyped else (ON_CPU,)
    public = (has(subject, OPEN), *[lacks(subject, NOT_A_TENSOR)] * parameter.untyped)
    return [(has(subject, *ON_GPU),), (lacks(subject, *against, *ON_GPU),), public]


def device_reaches_gpu(parameter: Parameter) -> list[ConditionSet]:
    """A `device` parameter counts unless the project passes it the CPU and nothing else."""
    return [(has(parameter.subject, *ON_GPU, OPEN, OMITTED),), (lacks(parameter.subject, ON_CPU),)]


ANY_GPU_IS_FIRST = lacks(PROJECT, SELECTS_GPU)
