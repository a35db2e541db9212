"""Evaluates a call of one of the project's classes."""

from __future__ import annotations

import ast

from ...syntax import last_name
from ..dataflow import containers
from ..dataflow.cpu_uses import note_cpu_uses
from ..domain import traits
from ..domain.classes import Class
from ..domain.events import Construction
from ..domain.frames import Arguments, Frame
from ..domain.values import (
    UNKNOWN,
    Entries,
    Instance,
    Tensor,
    Value,
)
from ..libraries import (
    by_name,
    datasets,
    described,
)
from ..libraries.inputs import inputs_of
from ..summaries import functions
from ..summaries.signatures import parameters_of
from ..summaries.specialise import arguments_differ


def construct(frame: Frame, node: ast.Call, cls: Class, arguments: Arguments) -> Value:
    note_cpu_uses(frame, node, "field", inputs_of(arguments))
    if cls.inherits(r"^torch\.Tensor$") and isinstance(data := arguments.value(0), Tensor):
        return data.derive(data.rank)
    if cls.name.endswith(("Output", "Config")) or ("Output" in cls.name and cls.kind == "object"):
        fields = Entries({key: argument.value for key, argument in arguments.keywords.items()})
        return fields if "Output" in cls.name else UNKNOWN
    if cls.inherits(r"^transformers\..*Trainer$"):
        return by_name.call(frame, node, "transformers.Trainer", arguments)
    instance = Instance(cls.kind, cls.name, frame.site(node), cls)
    if instance.is_module and not (frame.caller or (frame.owner and frame.owner.kind != "object")):
        frame.record(Construction(frame.site(node), instance))
    if frame.default_device:
        traits.mark(frame, instance, traits.DEFAULT_DEVICE)
        instance.history.append(frame.site(node))
    if cls.handles_data:
        datasets.note_transforms(frame, arguments)
    elif frame.handles_data and instance.is_module:
        traits.mark(frame, instance, traits.CPU_ONLY)
    if cls.described and cls.described.placed:
        described.initialise(frame, node, instance, cls.described, arguments)
        return instance
    constructor = cls.method("__init__")
    if cls.kind == "module":
        _note_given_tensors(frame, cls, arguments)
    if constructor is None:
        names = [last_name(s.target) for s in cls.node.body if isinstance(s, ast.AnnAssign)]
        if cls.inherits("NamedTuple$"):
            instance.name = containers.NAMED_TUPLE
            instance.attributes = containers.named_tuple(names, arguments).attributes
            return instance
        given = {**dict(zip(names, arguments.positional, strict=False)), **arguments.keywords}
        instance.attributes = {key: argument.value for key, argument in given.items()}
        if (finish := cls.method("__post_init__")) and arguments_differ(arguments):
            functions.call(frame, node, finish.bound_to(instance), Arguments())
    elif arguments_differ(arguments) or functions.takes_device(constructor):
        functions.call(frame, node, constructor.bound_to(instance), arguments)
    return instance


def _note_given_tensors(frame: Frame, cls: Class, arguments: Arguments) -> None:
    """A tensor that a module is given, and that is not known to be on the CPU, may be in place."""
    constructor = cls.method("__init__")
    names = (
        [parameter.arg for parameter, _ in parameters_of(constructor.node)] if constructor else []
    )
    given = {**dict(zip(names[1:], arguments.positional, strict=False)), **arguments.keywords}
    for name, (_, value) in given.items():
        if isinstance(value, Tensor) and (
            value.strays or (frame.name == "__init__" and not value.place)
        ):
            continue  # a constructor passes on what its own caller gave
        for writer in (
            cls.writers(name)[:1] if isinstance(value, Tensor) or value is UNKNOWN else ()
        ):
            frame.analysis.add_trait(frame, f"{(writer.owner or cls).subject}.{name}", traits.MOVED)
