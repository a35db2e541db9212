"""The walk back through a call: a move, a factory, a function of the project, or a library's."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from . import vocabulary as words
from .bindings import ANY_ITEM, Part, Parts
from .program import Definition, Function, called_name, class_of, keyword
from .sources import Caller, Ref, Source, Step, doubtful, either, is_distribution, joint, together

if TYPE_CHECKING:
    from .walk import Walk

_MOST_METHODS = 3
_CONTAINER_METHODS = ("items", "values", "get", "pop", "copy", "popleft")


def device_argument(call: ast.Call) -> ast.expr | None:
    """The device that a factory or a move names."""
    if named := keyword(call, "device", "map_location"):
        return named.value
    first = call.args[0] if call.args and called_name(call) in ("to", "cuda") else None
    is_dtype = (
        first and words.DTYPE.search(ast.unparse(first)) and "device" not in ast.unparse(first)
    )
    return None if is_dtype else first


def is_move(node: ast.AST) -> bool:
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
        return False
    return node.func.attr in ("cuda", "cpu") or (
        node.func.attr == "to" and bool(device_argument(node))
    )


def receiver_of(call: ast.Call) -> ast.expr:
    return call.func.value if isinstance(call.func, ast.Attribute) else call.func


def through_call(walk: Walk, ref: Ref, call: ast.Call, parts: Parts) -> list[Source]:
    name, dotted = called_name(call), ref.file.resolve(call.func)
    is_method = isinstance(call.func, ast.Attribute) and not dotted
    if callee := walk.program.definition(ref.file, call.func):
        return _project_call(walk, ref, callee, Caller(ref), parts)
    if name in ("to", "cuda", "cpu") and is_method:
        return through_move(walk, ref, call, parts)
    if name in words.NUMBER_CALLS and (not is_method or name not in words.UNARY_METHODS):
        return []
    if dotted.startswith(("math.", "random.", "time.", "os.")):
        return []
    if found := _library_call(walk, ref, call, parts):
        return found
    if dotted.startswith("torch."):
        return _torch_call(walk, ref, call, dotted)
    if is_method and (answer := _method_call(walk, ref, call, parts)) is not None:
        return answer
    if not is_method and (answer := _iteration(walk, ref, call, parts)) is not None:
        return answer
    return _opaque_call(walk, ref, call, dotted)


def through_move(
    walk: Walk, ref: Ref, call: ast.Call, parts: Parts, is_statement: bool = False
) -> list[Source]:
    before = walk.sources(ref.at(receiver_of(call)), parts)
    if not is_move(call):
        return before
    if (
        is_statement
        and before
        and all(s.on_cpu and s.kind != "module" and not s.is_kept for s in before)
    ):
        return [each._replace(dropped=ref) for each in before]
    built = next((each.built for each in before if each.built), None)
    kept = [each for each in before if each.is_kept and parts]
    if any(each.kind == "dispatched" for each in before):
        return [Source("moved-again", ref, (Step(ref),) * is_statement, built=built)]
    if called_name(call) == "cpu":
        after = [Source("host", ref)]
    else:
        after = on_device(walk, ref, device_argument(call)) or before
    after = [s._replace(built=built, route=(Step(ref),) * is_statement + s.route) for s in after]
    return kept if kept and len(kept) == len(before) else either(kept, after)


def on_device(walk: Walk, ref: Ref, device: ast.expr | None) -> list[Source]:
    """The sources of what a call sends to a device. There are none if that device is None."""
    if device is None:
        return [Source("moved", ref)]
    there = ref.at(device)
    found = walk.sources(there)
    if not found:
        is_index = called_name(ref.node) == "cuda" or "None" not in _defaults(there)
        return [Source("moved", ref, device=there)] if is_index else []
    if all(each.on_cpu and each.is_sure for each in found):
        if found[0].kind != "host":  # it follows another tensor, which is the one to blame
            return [joint(each) for each in found]
        return [Source("factory", ref, device=there)] if found[0].device else found
    followed = [s for s in found if s.on_gpu and s.ref.node is not getattr(s.device, "node", None)]
    if followed and not any(each.on_cpu for each in found):
        return [joint(each) for each in followed]
    return [Source("moved", ref, device=there)]


def _defaults(device: Ref) -> set[str]:
    """The defaults of the function around a device's name; an argument left out has its own."""
    function = device.file.function(device.node)
    defaults = [*function.args.defaults, *function.args.kw_defaults] if function else []
    return {device.code, *(ast.unparse(each) for each in defaults if each)}


def _project_call(
    walk: Walk, ref: Ref, callee: Definition, caller: Caller, parts: Parts
) -> list[Source]:
    if isinstance(callee.node, Function):
        return walk.results(callee, ref, caller, parts)
    program = walk.program
    is_module = program.is_module(callee)
    whole = [Source("module" if is_module else "unknown", ref, built=ref)]
    start = program.method(callee, "__init__")
    if start and isinstance(start.node, Function):
        ref = Ref(ref.file, ref.node, {**ref.callers, start.node: caller})
        code = ast.unparse(start.node)
        if is_module and ("self.to(" in code or "self.cuda(" in code):
            whole = [Source("moved", ref, built=ref)]
    if parts and parts[0].kind == "attribute":
        if not start and isinstance(ref.node, ast.Call) and not is_module:  # a dataclass
            named = keyword(ref.node, str(parts[0].key))
            return walk.sources(ref.at(named.value), parts[1:]) if named else whole
        return walk.attribute(ref, callee, parts, whole)
    if parts and not is_module and (getter := program.method(callee, "__getitem__")):
        return walk.results(getter, ref, Caller(None, ref), parts[1:])
    return whole


def _library_call(walk: Walk, ref: Ref, call: ast.Call, parts: Parts) -> list[Source]:
    """Calls that are known by name, whichever package they come from."""
    name, dotted, callee = called_name(call), ref.file.resolve(call.func), ast.unparse(call.func)
    if name in words.DISPATCHERS or keyword(call, *words.DISPATCHING_OPTIONS):
        return [Source("dispatched", ref, built=ref)]
    if name in words.WRAPPERS or (name == "from_pretrained" and "Peft" in callee):
        inner = [each for each in parts if each != Part("attribute", "module")]
        return walk.sources(ref.at(call.args[0]), tuple(inner)) if call.args else []
    if words.PLACERS.fullmatch(name):
        return [Source("moved", ref, built=ref if "Trainer" in name else None)]
    if name.endswith("DataLoader"):
        collate = keyword(call, "collate_fn")
        own = collate and walk.program.definition(ref.file, collate.value)
        made = (
            walk.results(own, ref, Caller(None), parts[1:])
            if own and isinstance(own.node, Function)
            else []
        )
        return [joint(s) for s in made if s.on_gpu] or [Source("data", ref)]
    if dotted.partition(".")[0] in words.HOST_LIBRARIES or name == "numpy":
        is_number = name in ("sqrt", "log", "exp", "prod", "ceil", "floor", "mean", "sum")
        return [Source("array", ref, is_scalar=is_number)]
    if keyword(call, "return_tensors") and not keyword(call, "device"):
        return [Source("data", ref)]
    if name == "encode" and _is_sentence_encoder(ref, callee):
        is_tensor = keyword(call, "convert_to_tensor")
        return [Source("moved" if is_tensor else "array", ref, is_sure=False)]
    is_model = name in ("from_pretrained", "from_config", "create_model") or dotted.startswith(
        ("torchvision.models.", "torchmetrics.", "torch.hub.load", "torch.jit.load")
    )
    if is_model and ".functional." not in dotted and not words.TOKENIZER_NAME.search(callee):
        return [Source("module", ref, built=ref)]
    return []


def _is_sentence_encoder(ref: Ref, callee: str) -> bool:
    is_own = callee == "self.encode" or words.TOKENIZER_NAME.search(callee)
    return not is_own and "sentence" in ref.file.text.lower()


def _torch_call(walk: Walk, ref: Ref, call: ast.Call, dotted: str) -> list[Source]:
    name = called_name(call)
    if name == "device":
        return walk.sources(ref.at(call.args[0])) if call.args else []
    if is_distribution(dotted):  # it has no `.to`, so each of its parameters is a cause
        return either(*arguments(walk, ref, call))
    if dotted.startswith("torch.cuda."):
        return [Source("moved", ref)]
    if dotted.startswith("torch.nn.") and words.LAYERS_WITH_STATE.fullmatch(name):
        placed = on_device(walk, ref, named.value) if (named := keyword(call, "device")) else []
        inner = arguments(walk, ref, call) if name == "Parameter" else []
        placed = placed or [each for each in together(inner) if each.on_gpu]
        built = None if name in ("Parameter", "Buffer") else ref
        return [each._replace(built=built) for each in placed or [Source("module", ref)]]
    if dotted.startswith("torch.nn.") and name[:1].isupper():  # only a loss's weights count
        weights = (k.value for k in call.keywords if k.arg in ("weight", "pos_weight"))
        given = [*weights, *call.args[: name.endswith("Loss")]]
        return either(*(walk.sources(ref.at(each)) for each in given))
    if (device := device_argument(call)) and (placed := on_device(walk, ref, device)):
        return placed
    if name == "load":
        return [Source("data", ref, is_sure=False)]
    is_factory = name in words.PLAIN_FACTORIES or words.OTHER_FACTORIES.fullmatch(name)
    operands = arguments(walk, ref, call)
    if name in ("tensor", "as_tensor") and call.args and not isinstance(call.args[0], ast.List):
        if operands[0] and all(each.on_gpu for each in operands[0]):
            return operands[0]
    if is_factory or (name == "normal" and not any(operands)):
        first = call.args[0] if call.args else None
        is_number = name in ("tensor", "as_tensor") and isinstance(
            first, ast.Constant | ast.UnaryOp
        )
        is_empty = isinstance(first, ast.Tuple | ast.List) and not first.elts and name != "tensor"
        return [
            Source(
                "factory",
                ref,
                is_scalar=is_number or is_empty,
                is_sure=all(k.arg for k in call.keywords),
            )
        ]
    if name.endswith("_like") or name in words.UNARY_METHODS - {"max", "min"}:
        operands = operands[:1]
    found = together(operands)
    if name in words.TAKES_A_LIST:
        found = together([[each] for each in either(*operands[:1])])
        return [joint(each._replace(is_scalar=False)) for each in found]
    return found


def _method_call(walk: Walk, ref: Ref, call: ast.Call, parts: Parts) -> list[Source] | None:
    name, receiver = called_name(call), ref.at(receiver_of(call))
    if name in ("type_as", "type") and call.args:
        kind = ast.unparse(call.args[0])
        if name == "type_as" or kind.endswith(".type()"):
            return [joint(each) for each in walk.sources(ref.at(call.args[0]))]
        if kind.endswith("Tensor") and kind.startswith("torch."):
            return [Source("moved" if "cuda" in kind else "factory", ref)]
    if name.startswith("new") and (device := device_argument(call)):
        return on_device(walk, ref, device)
    is_own = receiver.code in ("self", "super()")
    if not is_own and (name in words.UNARY_METHODS or name.startswith("new_") or name == "new"):
        found = walk.sources(receiver, parts if name in ("eval", "train", "half", "float") else ())
        is_shaped = name in ("view", "reshape", "unsqueeze", "expand", "repeat")
        return [each._replace(is_scalar=each.is_scalar and not is_shaped) for each in found]
    if name in ("parameters", "buffers"):
        return [joint(each) for each in walk.sources(receiver)]
    if name in _CONTAINER_METHODS and not is_own:
        if name == "items":
            return (
                walk.sources(receiver, (ANY_ITEM, *parts[2:]))
                if parts[1:2] != (Part("item", 0),)
                else []
            )
        key = getattr(call.args[0], "value", None) if call.args else None
        lead = () if name in ("values", "copy") else (Part("item", key),)
        return walk.sources(receiver, (*lead, *parts))
    if not is_own and words.JOINING_METHODS.fullmatch(name):
        return together([walk.sources(receiver), *arguments(walk, ref, call)])
    callees = methods_called(walk, ref, call)
    if not callees or len(callees) > _MOST_METHODS:
        return None
    found = either(
        *(_project_call(walk, ref, each, Caller(ref, receiver), parts) for each in callees)
    )
    return found if len(callees) == 1 else doubtful(found)


def methods_called(walk: Walk, ref: Ref, call: ast.Call) -> list[Definition]:
    """The project's methods that a call may run."""
    name, receiver = called_name(call), ref.at(receiver_of(call))
    if receiver.code in ("self", "super()"):
        cls = class_of(ref.file, ref.file.function(call))
        classes = walk.program.lineage(cls)[receiver.code != "self" :] if cls else []
    else:
        made = (each.built for each in walk.sources(receiver) if each.built)
        named = (walk.program.definition(b.file, getattr(b.node, "func", b.node)) for b in made)
        classes = [each for each in named if each]
        if not classes and name not in ("forward", "generate", "update", "step", "sample"):
            return walk.program.methods_named(name, ref.file)
    return list(filter(None, (walk.program.method(each, name) for each in classes)))[:1]


def _iteration(walk: Walk, ref: Ref, call: ast.Call, parts: Parts) -> list[Source] | None:
    name, args = called_name(call), [ref.at(each) for each in call.args]
    index = parts[1].key if len(parts) > 1 else None
    if name == "dict" and call.keywords and parts:
        values = (k.value for k in call.keywords if parts[0].key in (None, k.arg))
        return either(*(walk.sources(ref.at(each), parts[1:]) for each in values))
    if not args:
        return [] if name in words.BUILTIN_WRAPPERS else None
    if name in words.BUILTIN_WRAPPERS:
        return walk.sources(args[0], parts)
    if name in ("next", "sum"):
        return walk.sources(args[0], (ANY_ITEM, *parts))
    if name == "enumerate":
        return [] if index == 0 else walk.sources(args[0], (ANY_ITEM, *parts[2:]))
    if name == "zip" and not isinstance(call.args[0], ast.Starred):
        chosen = args[index : index + 1] if isinstance(index, int) else args
        return either(*(walk.sources(each, (ANY_ITEM, *parts[2:])) for each in chosen))
    return None


def _opaque_call(walk: Walk, ref: Ref, call: ast.Call, dotted: str) -> list[Source]:
    """A layer or a library's function, which most likely answers where its operands are."""
    if device := keyword(call, "device"):
        return on_device(walk, ref, device.value)
    name, operands = called_name(call), arguments(walk, ref, call)
    if words.TRANSFORM_NAME.search(name) and "transformer" not in name.lower():
        return [s for s in together(operands) if s.on_gpu] or [Source("data", ref, is_sure=False)]
    if dotted and name[:1].isupper():
        is_model = dotted.startswith("transformers.") and ("Model" in name or "For" in name)
        return [Source("module" if is_model else "unknown", ref, built=ref)]
    callee = [] if dotted else walk.sources(ref.at(call.func))
    is_layer = bool(callee) and all(each.built for each in callee)
    if any(each.kind == "dispatched" for each in callee):  # its hooks answer where the input was
        callee = []
    found = together([[each._replace(built=None) for each in callee], *operands])
    found = [joint(each._replace(is_scalar=False, dropped=None)) for each in found]
    is_stateless = not dotted and not callee
    return (found if is_layer or is_stateless else doubtful(found)) or [Source("unknown", ref)]


def arguments(walk: Walk, ref: Ref, call: ast.Call) -> list[list[Source]]:
    """The sources of each argument that may be a tensor."""
    listed = (ANY_ITEM,) if called_name(call) in words.TAKES_A_LIST else ()
    named = [each for each in call.keywords if each.arg not in words.OPTIONS]
    return [
        *(walk.sources(ref.at(each), listed) for each in call.args),
        *(walk.sources(ref.at(each.value), () if each.arg else (ANY_ITEM,)) for each in named),
    ]
