"""Evaluates a call: finds out what is called, and hands over to the module that knows it."""

from __future__ import annotations

import ast
from functools import lru_cache

from ...syntax import dotted_name, last_name, receiver_of
from ..dataflow import containers
from ..dataflow.conflicts import note_kept_for_joining
from ..dataflow.cpu_uses import note_cpu_uses
from ..domain import traits
from ..domain.classes import Class, names_a_model
from ..domain.events import LibraryCall
from ..domain.frames import Argument, Arguments, Frame, new_tuple
from ..domain.joins import MOST_ITEMS
from ..domain.places import Place
from ..domain.values import (
    ARRAY,
    UNKNOWN,
    Conditional,
    Constant,
    Device,
    Entries,
    External,
    Function,
    Instance,
    Items,
    Lambda,
    Package,
    Partial,
    Tensor,
    Usage,
    Value,
    tensors_in,
)
from ..knowledge import name_hints
from ..libraries import (
    by_name,
    datasets,
    described,
    distributions,
    factories,
    generators,
    moves,
    nn_modules,
    pretrained,
    tensors,
)
from ..libraries.inputs import inputs_of
from ..summaries import functions
from ..summaries.specialise import modules_among
from . import attributes, indirect_calls, lambdas
from .construction import construct

# Calls that bear on no placement, and would draw in much of a project's utility code.
_ONLY_TESTS = ("is_", "_is_", "has_", "requires_", "isinstance", "hasattr")
_CALLABLES = frozenset({Function, Class, Instance})
_MAY_HOLD_CODE = _CALLABLES | {Items, Entries}
_ONLY_READING = frozenset({"print", "len", "type", "str", "repr", "save", "deepcopy"})
_ONLY_LOGS = frozenset({"logger", "logging", "warnings"})
_WATCHED_METHODS = frozenset(
    {"load_state_dict", "enable_model_cpu_offload", "enable_sequential_cpu_offload"}
)
_TELLING_METHODS = _WATCHED_METHODS | moves.MOVES | {"append", "numpy"}
_NARROWING_CASTS = nn_modules.CASTS - {"float"}


def evaluate(frame: Frame, node: ast.Call) -> Value:
    func = node.func
    name = func.attr if type(func) is ast.Attribute else last_name(func)
    if frame.module.original_names.get(name, name) in indirect_calls.NAMES:
        if made := indirect_calls.call_made_by(frame, node):
            evaluate(frame, made)
            return UNKNOWN
    if type(func) is not ast.Attribute:
        if type(func) is ast.Name and name.startswith(_ONLY_TESTS):
            return _pass_over(frame, node)
        callee = frame.evaluate(func)
        return call(frame, node, callee, _evaluate_arguments(frame, node))
    owner = func.value
    if type(owner) is ast.Name:
        if owner.id in _ONLY_LOGS:
            return _pass_over(frame, node)
    elif type(owner) is ast.Call and last_name(owner) == "super":
        return _call_super(frame, node, name, _evaluate_arguments(frame, node))
    receiver = frame.evaluate(owner)
    if type(receiver) is Conditional:
        receiver = receiver.value
    return _call_method(frame, node, func, receiver, _evaluate_arguments(frame, node))


def _pass_over(frame: Frame, node: ast.Call) -> Value:
    """The call cannot mix devices, but what is computed for it can."""
    parts = [*node.args, *(keyword.value for keyword in node.keywords)]
    for part in parts:
        if type(part) is ast.JoinedStr:
            parts += [each.value for each in part.values if type(each) is ast.FormattedValue]
        elif type(part) is ast.Tuple:
            parts += part.elts
        elif type(part) is not ast.Constant and dotted_name(part) is None:
            frame.evaluate(part)
    return UNKNOWN


def _evaluate_arguments(frame: Frame, node: ast.Call) -> Arguments:
    arguments, is_plain = Arguments(), True
    for part in node.args:
        if type(part) is ast.Starred:
            arguments.spread.append(Argument(part.value, frame.evaluate(part.value)))
        elif arguments.spread:
            arguments.spread.append(Argument(part, frame.evaluate(part)))
        else:
            value = frame.evaluate(part)
            arguments.positional.append(new_tuple(Argument, (part, value)))
            is_plain = is_plain and type(value) not in _MAY_HOLD_CODE
    for keyword in node.keywords:
        value = frame.evaluate(keyword.value)
        is_plain = is_plain and type(value) not in _MAY_HOLD_CODE
        if keyword.arg:
            arguments.keywords[keyword.arg] = new_tuple(Argument, (keyword.value, value))
        elif isinstance(value, Entries):
            for key in value.known:
                item = containers.entry(frame, value, key)
                arguments.keywords[str(key)] = Argument(keyword.value, item)
            if value.others:
                arguments.spread.append(Argument(keyword.value, Entries({}, value.others)))
        else:
            arguments.spread.append(Argument(keyword.value, value))
    if not is_plain or arguments.spread:
        _note_handed_out(frame, node, arguments)
    return arguments


def _note_handed_out(frame: Frame, node: ast.Call, arguments: Arguments) -> None:
    if frame.reporting:
        for _, value in arguments.all():
            if type(value) in _CALLABLES and value is not frame.receiver:
                _note_escape(frame, value)
    for module in modules_among(arguments):
        if last_name(node) not in _ONLY_READING:
            module.handed_out.append(node)


def _note_escape(frame: Frame, value: Value) -> None:
    """Whoever gets a function or a module may call it where that cannot be seen."""
    cls = value if isinstance(value, Class) else value.cls if isinstance(value, Instance) else None
    called = (cls.method("forward") or cls.method("__call__")) if cls else value
    if isinstance(called, Function):
        frame.analysis.add_trait(frame, traits.calls_of(called.subject), traits.ESCAPES)


def call(frame: Frame, node: ast.Call, callee: Value, arguments: Arguments) -> Value:
    if frame.analysis.options.loaders and frame.analysis.is_declared_loader(callee):
        return pretrained.declared(frame, node)
    if isinstance(callee, Partial):
        arguments.positional[:0] = callee.arguments.positional
        arguments.keywords = {**callee.arguments.keywords, **arguments.keywords}
        return call(frame, node, callee.callee, arguments)
    if isinstance(callee, External):
        if callee.name == "functools.partial" and arguments.positional:
            return Partial(arguments.positional.pop(0).value, arguments)
        if callee.name.endswith(".checkpoint") and arguments.positional:
            return call(frame, node, arguments.positional.pop(0).value, arguments)
        if callee.name == "builtins.map" and len(arguments.positional) > 1:
            return _map(frame, node, arguments.positional[0].value, arguments.positional[1:])
        return by_name.call(frame, node, callee.name, arguments)
    if isinstance(callee, Lambda):
        return lambdas.call(callee, arguments)
    if isinstance(callee, Function):
        return functions.call(frame, node, callee, arguments)
    if isinstance(callee, Class):
        return construct(frame, node, callee, arguments)
    if isinstance(callee, Instance):
        if callee.is_module:
            return nn_modules.call(frame, node, callee, arguments)
        if callee.name == datasets.TO_TENSOR and not isinstance(arguments.value(0), Tensor):
            return factories.stray(frame, node, "constructor", 3)
        method = callee.cls.method("__call__") if callee.cls else None
        return (
            functions.call(frame, node, method.bound_to(callee), arguments) if method else UNKNOWN
        )
    return _encoded(frame, node, arguments) or nn_modules.call_unknown(
        frame, node, callee, arguments
    )


def _map(frame: Frame, node: ast.Call, function: Value, sources: list[Argument]) -> Value:
    if not isinstance(function, (Lambda, Function)):
        return UNKNOWN
    (given, first), *rest = sources
    if not rest and isinstance(first, Items) and first.exact and len(first.values) <= MOST_ITEMS:
        rows, exact = [[item] for item in first.values], True
    else:
        rows, exact = [[containers.item_of(frame, *source) for source in sources]], False
    unwritten = ast.copy_location(ast.Starred(given, ast.Load()), given)
    results = [
        call(frame, node, function, Arguments([Argument(unwritten, item) for item in row]))
        if isinstance(function, Lambda) or not _may_be_reported(row)
        else UNKNOWN
        for row in rows
    ]
    # A tensor that the function makes has no expression here that a fix could move.
    return Items([UNKNOWN if _starts_at(node, result) else result for result in results], exact)


def _may_be_reported(values: list[Value]) -> bool:
    return any(tensor.strays or tensor.pins for value in values for tensor in tensors_in(value))


def _starts_at(node: ast.Call, value: Value) -> bool:
    origins = (origin for tensor in tensors_in(value) for origin in (*tensor.strays, *tensor.pins))
    return any(origin.site.node is node for origin in origins)


def _encoded(frame: Frame, node: ast.Call, arguments: Arguments) -> Tensor | None:
    """What a tokenizer or a processor returns for `return_tensors="pt"`."""
    form = arguments.value(None, "return_tensors")
    if not (isinstance(form, Constant) and form.value == "pt") or "device" in arguments.keywords:
        return None
    name = last_name(node)
    plain = name == "encode" or (
        name == "apply_chat_template" and "return_dict" not in arguments.keywords
    )
    batch = factories.stray(frame, node, "batch", 2, None if plain else Usage(as_tensor=True))
    batch.role = None if plain else "bundle"
    return batch


def _call_super(frame: Frame, node: ast.Call, name: str, arguments: Arguments) -> Value:
    owner, receiver = frame.owner, frame.receiver
    cls = receiver.cls if receiver and receiver.cls else owner
    method = cls.method(name, after=owner) if cls else None
    if method and receiver:
        return functions.call(frame, node, method.bound_to(receiver), arguments)
    if name == "from_pretrained" and owner and owner.kind == "pretrained":
        return pretrained.from_pretrained(frame, node, owner.name, owner, arguments)
    if name == "forward" and receiver and receiver.location:
        return Tensor(receiver.location, usage=Usage())
    return UNKNOWN


def _call_method(
    frame: Frame, node: ast.Call, func: ast.Attribute, receiver: Value, arguments: Arguments
) -> Value:
    name = func.attr
    if name in _TELLING_METHODS:
        _note_method(frame, node, func, receiver, arguments)
    if isinstance(receiver, (External, Package)):
        if name in moves.MOVES and isinstance(receiver, External) and receiver.name != "torch":
            return moves.move_value(frame, node, UNKNOWN, name, arguments)
        return call(frame, node, attributes.read(frame, func, receiver, name), arguments)
    if name in ("prepare", "setup") and _is_accelerator(func.value, receiver):
        return pretrained.prepare(frame, node, arguments)
    if isinstance(receiver, Instance):
        return _call_on_instance(frame, node, func, receiver, arguments)
    if isinstance(receiver, Class):
        return _call_on_class(frame, node, func, receiver, arguments)
    if isinstance(receiver, (Items, Entries)) and name not in moves.MOVES:
        return containers.call_method(frame, node, receiver, name, arguments)
    if name == "from_pretrained":
        return pretrained.from_pretrained(frame, node, last_name(func.value), None, arguments)
    if hinted := _known_by_name(frame, func.value):
        if result := described.call_method(frame, node, hinted, name, arguments):
            return result
    if name.endswith("from_config") and names_a_model(last_name(func.value)):
        return Instance("pretrained", last_name(func.value), frame.site(node))
    if name in _NARROWING_CASTS and name_hints.MODULE_VARIABLE.search(last_name(func.value)):
        frame.analysis.add_trait(frame, traits.PROJECT, traits.CAST)  # of a module of unknown class
    if arguments.keywords and (encoded := _encoded(frame, node, arguments)):
        return encoded
    if _runs_a_module(name):
        return nn_modules.call_unknown(frame, node, receiver, arguments)
    if isinstance(receiver, Tensor):
        return tensors.call_method(frame, node, Argument(func.value, receiver), name, arguments)
    if name in moves.MOVES:
        return moves.move_value(frame, node, receiver, name, arguments)
    if name == "format" and isinstance(receiver, Constant) and receiver.value == "cuda:{}":
        return Device(Place("variable", frame.module.source(node)), "given")
    if receiver is ARRAY and name in ("astype", "reshape", "copy", "transpose", "flatten"):
        return ARRAY
    return tensors.call_on_unknown(frame, node, name, arguments)


def _note_method(
    frame: Frame, node: ast.Call, func: ast.Attribute, receiver: Value, arguments: Arguments
) -> None:
    """What a method's name tells, whatever its receiver is."""
    name = func.attr
    if name in moves.MOVES and name != "cpu":
        sent = func.value
        while inner := receiver_of(sent):  # `self.head.to(dtype).to(device)`
            sent = inner
        if isinstance(sent, ast.Attribute):
            frame.analysis.add_trait(frame, traits.attribute_named(sent.attr), traits.SENT)
    if name == "append" and arguments.positional:
        note_kept_for_joining(frame, node, func.value, arguments.positional[0])
    if name == "numpy" and isinstance(func.value, ast.Attribute):
        frame.analysis.add_trait(frame, traits.attribute_named(func.value.attr), traits.HELD)
    if name in _WATCHED_METHODS:
        frame.record(LibraryCall(frame.site(node), name, arguments, receiver))
        if isinstance(receiver, Instance) and isinstance(
            model := receiver.attributes.get("model"), Instance
        ):
            if receiver.name.startswith("torch.optim") and model.history:
                receiver.attributes["placed"] = model  # its state follows the moved parameters


@lru_cache(maxsize=4096)
def _runs_a_module(method: str) -> bool:
    return method in ("forward", "generate") or bool(name_hints.LOSS_CALL.fullmatch(method))


def _is_accelerator(node: ast.expr, value: Value) -> bool:
    if isinstance(value, Instance):
        return value.name.endswith(("Accelerator", "Fabric"))
    return name_hints.ACCELERATOR.search(last_name(node)) is not None


def _known_by_name(frame: Frame, node: ast.expr) -> Instance | None:
    while isinstance(node, ast.Subscript):
        node = node.value
    name = name_hints.LIBRARY_OBJECTS.get(last_name(node))
    return described.instance_of(frame, node, name) if name else None


def _call_on_class(
    frame: Frame, node: ast.Call, func: ast.Attribute, cls: Class, arguments: Arguments
) -> Value:
    name, is_auto = func.attr, cls.name.startswith("Auto") and names_a_model(cls.name)
    if cls.kind == "pretrained" or is_auto:
        own = None if is_auto else cls
        if name == "from_pretrained":
            return pretrained.from_pretrained(frame, node, cls.name, own, arguments)
        if name in ("from_config", "_from_config"):
            return Instance("pretrained", cls.name, frame.site(node), own)
    if name == "apply" and cls.inherits(r"autograd\..*Function$"):
        return nn_modules.call_unknown(frame, node, UNKNOWN, arguments)
    return call(frame, node, attributes.read(frame, func, cls, name), arguments)


def _call_on_instance(
    frame: Frame, node: ast.Call, func: ast.Attribute, owner: Instance, arguments: Arguments
) -> Value:
    name, cls = func.attr, owner.cls
    if owner.name == "argparse.ArgumentParser":
        return by_name.call_parser(frame, owner, name, arguments)
    if owner.name == distributions.NAME:
        return distributions.call_method(frame, node, owner, name, arguments)
    if owner.name == generators.NAME:
        return owner if name == "manual_seed" else UNKNOWN
    if owner.described and not owner.is_module and name not in moves.MOVES:
        if part := described.attribute(frame, func, owner, name):
            return call(frame, node, owner.attributes.get(name, part), arguments)
    defined = cls is not None and cls.method(name) is not None
    # In a library's own repository, its file stands in for a method that others call.
    if not defined or (cls and cls.described and cls.described.placed and not owner.generic):
        if result := described.call_method(frame, node, owner, name, arguments):
            return result
    if name in moves.MOVES and (owner.is_module or (cls is None and "Pipeline" in owner.name)):
        _keep_in_holder(frame, func.value, owner)
        return moves.move_module(frame, node, owner, name, arguments)
    outside = name == "forward" and owner is not frame.receiver
    if owner.is_module and (not defined or outside or (name == "generate" and owner.dispatch)):
        result = nn_modules.call_method(frame, node, owner, name, arguments)
        if result is not None:
            return result
        if cls is None and name not in owner.attributes and not _is_part(owner, name):
            state = nn_modules.state_of(owner) if name_hints.FORWARD_LIKE.search(name) else []
            note_cpu_uses(frame, node, "argument", [*state, *inputs_of(arguments)])
            return UNKNOWN
    member = attributes.read(frame, func, owner, name)
    if owner.is_module and (member is UNKNOWN or isinstance(member, Tensor)):
        if (encoded := _encoded(frame, node, arguments)) is not None:
            return encoded
        if name.endswith("checkpointing_func") and arguments.positional:
            return call(frame, node, arguments.positional.pop(0).value, arguments)
        if cls and (cls.writers(name) or _is_part(owner, name)):
            member = Instance("module", "", None)  # a submodule of unknown class, or a function
            member.parent, member.label = owner, name
    return call(frame, node, member, arguments)


def _is_part(model: Instance, name: str) -> bool:
    """Whether `model.name(...)` calls a layer of a library's model rather than a method."""
    return model.kind == "pretrained" and bool(name_hints.MODEL_PART.search(name))


def _keep_in_holder(frame: Frame, node: ast.expr, part: Instance) -> None:
    """After `agent.net.to(device)`, the agent differs from what its class's summary says."""
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        holder = frame.variables.current.get(node.value.id)
        if isinstance(holder, Instance) and not (holder.generic or holder.is_module):
            holder.attributes.setdefault(node.attr, part)
