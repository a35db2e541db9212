"""What a call is sure to give, and what it shows of its arguments by not raising."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, NamedTuple

from ...syntax import dotted_name, keyword_of, last_name, nodes_in, receiver_of, words_in
from ..domain.classes import Class, names_a_model
from ..domain.values import External, Function, Instance
from ..knowledge import operators
from ..knowledge import result_types as types
from ..knowledge.operations import TYPED_CONSTRUCTORS
from .levels import (
    ANYTHING,
    MODULE,
    OF_TENSORS,
    PRESENT,
    TENSOR,
    Fact,
    Known,
    Level,
    Precision,
    derived,
    item_of,
)

if TYPE_CHECKING:
    from .statements import Walk

MOVED = Known(facts=PRESENT | Fact.MOVABLE | Fact.FROM_TORCH)
_OUTPUT = Known(facts=PRESENT | Fact.FROM_TORCH)
_PASSING_ON = frozenset(
    "torch.autograd.Variable torch.nn.Parameter torch.nn.parameter.Parameter torch.compile "
    "copy.deepcopy builtins.abs einops.rearrange einops.repeat einops.reduce".split()
)
_LISTING = frozenset({"list", "tuple", "reversed", "sorted", "iter", "tqdm"})
_HARMLESS = frozenset({"len", "print", "isinstance", "int", "float", "bool", "range", "str"})


class Given(NamedTuple):
    node: ast.expr
    value: Known


class Call(NamedTuple):
    node: ast.Call
    positional: list[Given]
    keywords: dict[str, Given]
    all: list[Known]  # also what `*` and `**` spread


def evaluate(walk: Walk, node: ast.Call) -> Known:
    func = node.func
    if isinstance(func, ast.Attribute) and last_name(func.value) == "super":
        call, owner = _arguments(walk, node), walk.frame.owner
        method = owner.method(func.attr, after=owner) if owner else None
        return _call_function(walk, call, method, walk.receiver) if method else _unknown(walk, call)
    walk.callee = func
    callee = walk.evaluate(func)
    call, held = _arguments(walk, node), callee.referent
    form = keyword_of(node, "return_tensors")
    if form and getattr(form.value, "value", None) == "pt":
        ids = TENSOR.with_facts(Fact.DIMENSIONS).at(node)
        batch = Known(facts=PRESENT | Fact.MOVABLE, each=ids).at(node)
        return ids if last_name(node) == "encode" else batch
    if last_name(node) == "generate_square_subsequent_mask" and not isinstance(held, Function):
        return TENSOR.with_facts(Fact.DIMENSIONS).at(node)
    if isinstance(held, External):
        return _call_library(walk, call, held.name)
    if isinstance(held, Class):
        walk.leak(node, *call.all)
        made = Instance(held.kind, held.name, None, held)
        return (MODULE if made.is_module else ANYTHING)._replace(referent=made).at(node)
    if isinstance(func, ast.Attribute):
        receiver = Given(func.value, walk.seen[func.value][0])
        if func.attr in types.MOVES:
            return _move(walk, call, receiver, func.attr)
        if func.attr == "from_pretrained" and isinstance(cls := receiver.value.referent, Class):
            return MODULE.at(node) if cls.kind == "pretrained" else _unknown(walk, call)
        if isinstance(held, Function):
            bound = isinstance(receiver.value.referent, Instance)
            return _call_function(walk, call, held, receiver.value if bound else None)
        if not callee.has(Fact.MODULE):
            return _call_method(walk, call, receiver, func.attr)
    if isinstance(held, Function):
        return _call_function(walk, call, held, None)
    return _call_module(walk, call, callee) if callee.has(Fact.MODULE) else _unknown(walk, call)


def _arguments(walk: Walk, node: ast.Call) -> Call:
    call, is_spread = Call(node, [], {}, []), False
    for part in node.args:
        is_spread = is_spread or isinstance(part, ast.Starred)
        call.all.append(walk.evaluate(part.value if isinstance(part, ast.Starred) else part))
        if not is_spread:
            call.positional.append(Given(part, call.all[-1]))
    for keyword in node.keywords:
        call.all.append(walk.evaluate(keyword.value))
        if keyword.arg:
            call.keywords[keyword.arg] = Given(keyword.value, call.all[-1])
    return call


def _unknown(walk: Walk, call: Call, *more: Known) -> Known:
    """It may need its arguments where they are, and put its result anywhere."""
    walk.leak(call.node, *call.all, *more)
    sources = ANYTHING.beside(*call.all, *more).sources | {call.node}
    return Known(follows=frozenset({call.node}), sources=sources)


def _call_library(walk: Walk, call: Call, name: str) -> Known:
    package, short = name.partition(".")[0], name.rpartition(".")[2]
    first = call.positional[0].value if call.positional else ANYTHING
    if name in _PASSING_ON:
        made = first if first.has(Fact.MODULE) else derived(first)
        is_tensor = short in ("Variable", "Parameter")
        return (
            made.used_as_tensor()
            if is_tensor
            else made.with_facts(
                Fact.DIMENSIONS if package == "einops" and short != "reduce" else PRESENT
            )
        )
    if package == "torch" and (short in TYPED_CONSTRUCTORS or short == "Tensor"):
        precision = Precision.FLOAT64 if short in types.FLOAT64_NAMES else Precision.NARROW
        return TENSOR.with_facts(Fact.DIMENSIONS).at(call.node)._replace(precision=precision)
    if name == "torch.device":
        return derived(first) if len(call.all) == 1 and first.follows else ANYTHING
    if operation := operators.function(name):
        return _operate(walk, call, operation, short)
    if name.startswith(("torch.nn.", "torchaudio.transforms.")) and short[0].isupper():
        device = call.keywords.get("device")
        made = MODULE._replace(referent=Instance("module", name, None)).at(call.node)
        return made.beside(device.value) if device else made
    if name.startswith("torch.distributions.") and short[0].isupper():
        return (
            Known(referent=Instance("object", "torch.distributions", None))
            .at(call.node)
            .beside(*call.all)
        )
    if short == "from_pretrained" and names_a_model(name.split(".")[-2]):
        return MODULE._replace(referent=Instance("pretrained", name, None)).at(call.node)
    if package == "numpy":
        walk.leak(call.node, *call.all)
        narrow = any(word.endswith(("32", "16", "int64", "8")) for word in words_in(call.node))
        return Known(precision=Precision.NARROW if narrow else Precision.FLOAT64)
    if package == "math" or (package == "builtins" and short in _HARMLESS):
        if short == "len" and call.positional:
            walk.show(call.positional[0].node, PRESENT | Fact.DIMENSIONS)
        return ANYTHING
    if short in _LISTING and call.positional:
        return Known(each=item_of(first), sources=first.sources)
    if name == "builtins.next":
        return item_of(first) if len(call.all) == 1 else ANYTHING
    if name in ("builtins.enumerate", "builtins.zip") and call.positional:
        row = [item_of(value) for _, value in call.positional]
        row = [ANYTHING, row[0]] if short == "enumerate" else row
        return Known(each=Known(items=tuple(row)), sources=ANYTHING.beside(*call.all).sources)
    return _unknown(walk, call)


def _operate(walk: Walk, call: Call, operation: operators.Operation, name: str) -> Known:
    """One of torch's operations. For a method, the receiver is the first argument."""
    operands: list[Known] = []
    for operand, (node, value) in operation.bind(call.positional, call.keywords):
        written = [Given(node, value)]
        if operand.is_sequence or (operand.is_variadic and (value.items or value.each)):
            parts = node.elts if isinstance(node, (ast.List, ast.Tuple)) else []
            written = [Given(p, walk.seen[p][0]) for p in parts if not isinstance(p, ast.Starred)]
            operands += [] if parts else [item_of(value).used_as_tensor()]
        for part, item in written:
            is_receiver = isinstance(call.node.func, ast.Attribute) and part is call.node.func.value
            if not operand.may_be_number and not is_receiver:
                item = (
                    walk.show_tensor(part, item)
                    if item.has(Fact.NOT_NONE) or operand.position == 0
                    else item
                )
            if not operand.takes_cpu_scalar and len(operation.operands) + operand.is_sequence > 1:
                if is_receiver or item.is_tensor or not operand.may_be_number:
                    walk.show(part, Fact.DIMENSIONS)  # later read as a sign that it is no number
                item = item.with_facts(Fact.DIMENSIONS)
            if operand.role == "host":
                walk.leak(call.node, item)
            if operand.shares_device or operation.result == "first":
                operands.append(item)
    walk.note_together(call.node, operands)
    if types.DRAWING.search(name) or name in types.FLOAT64_NAMES:
        walk.leak(call.node, *operands)  # a GPU has another random stream, and MPS no float64
    if operation.result == "none":
        return ANYTHING
    made = (TENSOR.at(call.node) if operation.is_factory else TENSOR).beside(*operands)
    if (device := call.keywords.get("device")) and operation.takes_device:
        made = TENSOR.beside(device.value)
    elif operation.result in ("default", "host") or not operands:
        made = TENSOR.at(call.node)
    if _has_dimensions(call, operation, name, operands):
        made = made.with_facts(Fact.DIMENSIONS)
    made = made._replace(precision=_precision(call, name, operands))
    return Known(each=made, sources=made.sources) if _gives_several(call, name) else made


def _gives_several(call: Call, name: str) -> bool:
    if name in types.GIVING_TUPLES or not types.TUPLE_KEYWORDS.isdisjoint(call.keywords):
        return True
    if name in types.GIVING_TUPLES_ALONG_A_DIMENSION:
        second = call.positional[1].value if len(call.positional) > 1 else None
        return not second.level if second else bool(call.keywords.keys() & {"dim", "axis"})
    return name == "where" and len(call.all) == 1


def _has_dimensions(
    call: Call, operation: operators.Operation, name: str, operands: list[Known]
) -> bool:
    arguments = call.node.args
    if name in types.GIVING_DIMENSIONS or "keepdim" in call.keywords:
        return True
    if name in types.COPYING_DATA:
        return bool(call.all) and (
            bool(call.all[0].items or call.all[0].each) or call.all[0].has(Fact.DIMENSIONS)
        )
    if name in types.SIZED:  # a size that is written out, or is a count
        size = arguments[0] if arguments else None
        return size is not None and getattr(size, "elts", None) != []
    keeps = operation.is_elementwise or name in types.KEEPING_DIMENSIONS
    return keeps and any(operand.has(Fact.DIMENSIONS) for operand in operands)


def _precision(call: Call, name: str, operands: list[Known]) -> Precision:
    if name in types.FLOAT64_NAMES:
        return Precision.FLOAT64
    if dtype := call.keywords.get("dtype"):
        return _precision_named(*dtype)
    if name in types.NARROWING_CASTS:
        return Precision.NARROW
    if name in (*types.COPYING_DATA, "from_numpy") and call.all:
        data = call.all[0]
        is_python = (
            data.items is not None
            or data.each
            or isinstance(call.node.args[0] if call.node.args else None, ast.Constant)
        )
        return (
            _widest(data)
            if is_python or data.is_tensor
            else max(data.precision, Precision.AS_GIVEN)
        )
    return max((operand.precision for operand in operands), default=Precision.NARROW)


def _widest(data: Known) -> Precision:
    """One of numpy's numbers in a list makes the whole tensor float64."""
    return max([data.precision, *map(_widest, filter(None, (*(data.items or ()), data.each)))])


def _precision_named(dtype: ast.expr, value: Known = ANYTHING) -> Precision:
    """As it is spelled, or as the variable was set."""
    held = value.referent.name if isinstance(value.referent, External) else ""
    is_wide = not types.FLOAT64_NAMES.isdisjoint((last_name(dtype), held.rpartition(".")[2]))
    is_wide = is_wide or getattr(dtype, "id", "") == "float"
    return Precision.FLOAT64 if is_wide else Precision.NARROW


def _call_method(walk: Walk, call: Call, receiver: Given, name: str) -> Known:
    node, value = receiver
    if name in types.MODULE_METHODS:
        walk.show(node, MODULE.facts)
        value = value.with_facts(MODULE.facts)
    if value.has(Fact.MODULE):
        return _call_module_method(walk, call, value, name)
    if isinstance(value.referent, Instance):
        is_draw = value.referent.name == "torch.distributions" and name != "expand"
        return TENSOR.beside(value, *call.all) if is_draw else _unknown(walk, call, value)
    if name in ("append", "insert") and (value.items is not None or value.each) and call.all:
        walk.add_item(node, value, call.all[-1])
        return ANYTHING
    if value.items is not None or (value.each and not value.has(Fact.MOVABLE)):
        walk.add_item(node, value, ANYTHING)
        return _unknown(walk, call, value)
    if name in types.CASTS_OF_MODULES_TOO and (name != "type" or call.all):
        walk.show(node, MOVED.facts)
        value = value.with_facts(MOVED.facts)
    elif name in types.TENSOR_METHODS:
        value = walk.show_tensor(node, value)
    if name in types.NEEDING_DIMENSIONS or (name in ("size", "transpose") and call.all):
        walk.show(node, Fact.DIMENSIONS)
    if name in ("type", "type_as", *types.NARROWING_CASTS):
        walk.note_cast(call.node, value)
    if name in ("type", "type_as") and call.positional:
        target = call.positional[0]
        if name == "type" and last_name(target.node) in (
            "dtype",
            "float",
            "float32",
            "long",
            "bool",
        ):
            return derived(value)._replace(precision=Precision.NARROW)
        return _placed(
            value, walk.show_tensor(*target) if name == "type_as" else ANYTHING.at(call.node)
        )._replace(precision=_precision_named(*target))
    if name == "new":
        return TENSOR.beside(value).with_facts(Fact.DIMENSIONS)
    operation = operators.method(name)
    if operation is None:
        return (
            ANYTHING if name in ("size", "dim", "item", "tolist") else _unknown(walk, call, value)
        )
    if value.is_from_torch and not value.each and name not in types.CASTS_OF_MODULES_TOO:
        value = walk.show_tensor(node, value)
    call.positional.insert(0, Given(node, value))
    call.all.insert(0, value)
    result = _operate(walk, call, operation, name)
    if value.is_tensor and not value.attributes:
        return result
    kept = result.facts & ~(OF_TENSORS & ~PRESENT & ~value.facts)  # arrays share many methods
    return result._replace(
        level=min(result.level, value.level),
        facts=kept,
        each=None,
        parameters=value.parameters,
        attributes=value.attributes,
    )


def _move(walk: Walk, call: Call, receiver: Given, name: str) -> Known:
    node, value = receiver
    walk.show(node, MOVED.facts)
    value = value.with_facts(MOVED.facts)
    target = call.keywords.get("device") or next(iter(call.positional), None)
    dtype = call.keywords.get("dtype") or next(iter(call.positional[1:]), None)
    if target and not dtype and _is_dtype(target):
        target, dtype = None, target
    if dtype or (target and target.value.level >= Level.ANNOTATED):
        walk.note_cast(call.node, value)
        value = value._replace(
            precision=_precision_named(*dtype) if dtype else _precision_named(node)
        )
    if name == "to" and target is None:
        return value if value.has(Fact.MODULE) else derived(value)
    walk.note_move(call.node, value)
    written = getattr(target.node, "value", None) if target else name
    device = (
        ANYTHING.at(written) if isinstance(written, str) else target.value if target else ANYTHING
    )
    if not value.has(Fact.MODULE):
        return _placed(value, device)
    moved = value.at("cpu") if _goes_to_cpu(call.node) else value.beside(device)
    walk.update(node, moved)  # a module moves in place
    return moved


def _is_dtype(argument: Given) -> bool:
    return last_name(argument.node) == "dtype" or isinstance(argument.value.referent, External)


def _placed(value: Known, device: Known) -> Known:
    each = value.each and _placed(value.each, device)
    return derived(value)._replace(follows=device.follows, sources=device.follows, each=each)


def _call_module_method(walk: Walk, call: Call, module: Known, name: str) -> Known:
    if name in types.RETURNING_THE_MODULE:
        return module
    if name in ("get_input_embeddings", "get_output_embeddings"):
        return MODULE.beside(module)
    if name in ("parameters", "buffers"):
        return Known(each=TENSOR.with_facts(Fact.DIMENSIONS).beside(module))
    if name == "register_buffer" and len(call.positional) > 1:
        attribute = getattr(call.positional[0].node, "value", "")
        walk.store(module, str(attribute), call.positional[1].value)
        return ANYTHING
    if name in ("forward", "__call__"):
        return _call_module(walk, call, module)
    walk.leak(call.node, *call.all)
    return (
        _OUTPUT.beside(module, *call.all)
        if name == "generate" or module.referent
        else _unknown(walk, call)
    )


def _call_module(walk: Walk, call: Call, module: Known) -> Known:
    held = module.referent if isinstance(module.referent, Instance) else None
    if held and held.cls and (forward := held.cls.method("forward")):
        result = _call_function(walk, call, forward, module)
        return result if result.level or result.items else _OUTPUT.beside(module, *call.all)
    name = held.name if held else ""
    is_layer = name.startswith(("torch.nn.", "torchaudio.")) and "|" not in name
    takes_anything = not is_layer or any(
        word in name for word in ("Sequential", *types.LAYERS_GIVING_TUPLES)
    )
    inputs = call.positional[: 2 if name.endswith("Loss") else 1] if not takes_anything else []
    inputs += [
        given
        for key, given in call.keywords.items()
        if key in types.TENSOR_FIELDS and given.value.has(Fact.NOT_NONE)
    ]
    for node, value in inputs:
        walk.show_tensor(node, value)
    if call.positional and any(word in name for word in (*types.LAYERS_WITH_WEIGHTS, "BatchNorm")):
        walk.show(call.positional[0].node, Fact.DIMENSIONS)
        walk.note_together(
            call.node,
            [each.with_facts(Fact.DIMENSIONS) for each in (module, call.positional[0].value)],
        )
    if takes_anything:
        walk.leak(call.node, *call.all)
        return _OUTPUT.beside(module, *call.all)
    output = TENSOR.beside(module, *call.all)
    return output if name.endswith("Loss") else output.with_facts(Fact.DIMENSIONS)


def _forget_modules_sent_home(walk: Walk, call: Call, function: Function) -> None:
    """A module moves in place, so a helper that brings its argument to the CPU does so for all."""
    names = [each.arg for each in function.node.args.posonlyargs + function.node.args.args]
    given = {**dict(zip(names, call.positional, strict=False)), **call.keywords}
    modules = {name: each for name, each in given.items() if each.value.has(Fact.MODULE)}
    for node in nodes_in(function.node) if modules else ():
        if _goes_to_cpu(node) and (module := modules.get(dotted_name(receiver_of(node)) or "")):
            walk.update(module.node, walk.named(module.value.at(call.node)._replace(symbol="")))


def _goes_to_cpu(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call) or last_name(node) not in ("cpu", "to"):
        return False
    return last_name(node) == "cpu" or any("cpu" in words_in(each) for each in node.args[:1])


def _call_function(walk: Walk, call: Call, function: Function, receiver: Known | None) -> Known:
    summary = walk.prover.summary(function)
    if receiver is None and function.owner is None:
        _forget_modules_sent_home(walk, call, function)
    if summary is None:
        return _unknown(walk, call)
    names = summary.names[summary.is_method and receiver is not None :]
    if summary.is_class_method and receiver is None:
        names = summary.names[1:]
    given = {**dict(zip(names, call.positional, strict=False)), **call.keywords}
    values: dict[str, Known] = {}
    for name, (node, value) in given.items():
        needed = summary.needs.get(name, ANYTHING)
        walk.show(node, needed.facts & (Fact.SHAPED | Fact.DIMENSIONS))
        values[name] = walk.show_tensor(node, value) if needed.is_tensor else value
    walk.leak(call.node, *call.all)
    return summary.result_for(values, receiver, call.node)
