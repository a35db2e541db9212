"""Calls of modules, and of the methods that every module has."""

from __future__ import annotations

import ast
from functools import lru_cache

from ...syntax import contains, last_name, words_in
from ..dataflow import attribute_writes
from ..dataflow.attribute_reads import parameter_of
from ..dataflow.conflicts import combine_operands
from ..dataflow.containers import LAYERS, add_layer, item_of
from ..dataflow.cpu_uses import note_cpu_uses
from ..dataflow.shards import output_shards, parts_of
from ..domain import traits
from ..domain.classes import Class
from ..domain.events import LateCall, LibraryCall, Operand, PartlyPlacedCall, UnplacedCall
from ..domain.frames import Argument, Arguments, Frame
from ..domain.places import CPU, FIRST_GPU, Place, may_be_gpu, note_together, on_other_gpus
from ..domain.values import (
    DTYPE,
    SCALAR,
    UNKNOWN,
    UNSEEN_CLASS,
    Constant,
    Entries,
    Function,
    Instance,
    Items,
    Origin,
    OriginKind,
    Tensor,
    Usage,
    Value,
)
from ..knowledge import name_hints
from ..knowledge.operations import STATELESS_LAYERS
from ..project.class_bodies import REGISTERING
from ..summaries import functions
from . import factories, moves, tensors
from .dispatched_calls import call_dispatched
from .inputs import inputs_of, leading, note_module_input, note_unknown_callee

WEIGHTS = "weights"  # the attribute under which a loss module keeps its tensors
CASTS = frozenset({"half", "bfloat16", "double", "float"})
_RETURNING_SELF = frozenset(
    "eval train requires_grad_ apply merge_and_unload to_bettertransformer share_memory".split()
)
# What transformers' models use together in their first layers, or in their loss.
_COMPANIONS = frozenset(
    "input_ids attention_mask position_ids cache_position token_type_ids inputs_embeds".split()
)


def has_state(module: Instance) -> bool:
    """Whether the module is known to hold parameters or buffers."""
    if module.kind == "pretrained" or module.cls or module.described:
        return True
    if module.name == UNSEEN_CLASS:
        return True
    if LAYERS in module.attributes:
        inner = module.attributes[LAYERS]
        return isinstance(inner, Instance) and has_state(inner)
    return _names_a_layer_with_state(module.name)


def always_has_state(module: Instance) -> bool:
    """Also where it is one of several layers, as after `Linear(n, m) if n != m else Identity()`."""
    options = module.name.split("|")
    return has_state(module) and not any(
        name.startswith("torch.nn.")
        and (name.endswith("Sequential") or not _names_a_layer_with_state(name))
        for name in (options if len(options) > 1 else ())
    )


@lru_cache(maxsize=1024)
def _names_a_layer_with_state(classes: str) -> bool:
    return any(
        name.startswith(("torch.nn.", "torchvision.", "torchaudio.", "timm."))
        and (name.endswith("PReLU") or not any(word in name for word in STATELESS_LAYERS))
        for name in classes.split("|")
    )


def call_method(
    frame: Frame, node: ast.Call, module: Instance, name: str, arguments: Arguments
) -> Value | None:
    """A method that the project does not define; None if it is not one of torch's."""
    first = arguments.value(0)
    if name in moves.MOVES:
        return moves.move_module(frame, node, module, name, arguments)
    if name == "type" and first is not DTYPE and not module.generic:
        module.history.append(frame.site(node))  # a type such as `torch.cuda.FloatTensor` moves
    if name in CASTS:
        if name != "float":
            traits.mark(frame, module.wrapped or module, traits.CAST)
        return module
    if name == "register_forward_pre_hook" and not module.generic:
        module.place = None  # the hook may move the inputs
        module.history.append(frame.site(node))
    if name in _RETURNING_SELF:
        return module
    if name in ("forward", "generate", "__call__"):
        return call(frame, node, module, arguments, name)
    if name in ("parameters", "buffers"):
        return Items([parameter_of(module.wrapped or module)])
    if name in ("named_parameters", "named_buffers"):
        return Items([Items([UNKNOWN, parameter_of(module.wrapped or module)], exact=True)])
    if name == "state_dict" and not (module.generic or module.dispatch):
        return Entries({}, parameter_of(module.wrapped or module))
    if name == "generate_square_subsequent_mask" and len(arguments.all()) == 1:
        return factories.stray(frame, node, "constructor", 2)
    if name in REGISTERING:
        value = arguments.value(1, "tensor", "param", "module", "default") or UNKNOWN
        note_cpu_uses(frame, node, "state", inputs_of(arguments))
        if name != "add_module":
            value = as_parameter(value)
        if LAYERS in module.attributes:
            add_layer(module, value)
            if isinstance(value, Instance) and not module.placed:
                module.history += value.history  # its layers are placed one by one
        elif isinstance(first, Constant):
            attribute_writes.store(frame, node, module, str(first.value), value)
        return UNKNOWN
    if LAYERS in module.attributes:
        return _call_on_layers(frame, node, module, name, arguments)
    if name in ("get_encoder", "get_decoder") and module.kind == "pretrained":
        part = Instance("pretrained", "", None)
        part.parent, part.label = module, name.removeprefix("get_")
        return part
    if name in ("get_input_embeddings", "get_output_embeddings"):
        embedding = Instance("module", "torch.nn.Embedding", None)
        embedding.parent = module
        embedding.label = "embed_tokens" if "input" in name else "lm_head"
        return embedding
    return None


def as_parameter(value: Value | None) -> Tensor:
    parameter = Tensor(rank=value.rank if isinstance(value, Tensor) else 0)
    parameter.moved = value.strays if isinstance(value, Tensor) and not value.place else ()
    parameter.role, parameter.optional = (
        "parameter",
        not isinstance(value, Tensor) or value.optional,
    )
    return parameter


def _call_on_layers(
    frame: Frame, node: ast.Call, holder: Instance, name: str, arguments: Arguments
) -> Value:
    if name in ("append", "extend", "insert", "update") and arguments.positional:
        add_layer(holder, arguments.positional[-1].value)
    layer = item_of(frame, node, holder)
    if name == "items":
        return Items([Items([UNKNOWN, layer], exact=True)])
    return Items([layer]) if name in ("values", "children") else UNKNOWN


def call(
    frame: Frame, node: ast.Call, module: Instance, arguments: Arguments, method: str = "forward"
) -> Value:
    if frame.default_device:
        traits.mark(frame, module, traits.DEFAULT_DEVICE)
    if module.wrapped:
        gathered = module.wrapped.location
        if gathered is None or on_other_gpus(gathered, FIRST_GPU):  # see `output_device`
            gathered = Place("variable", module.site)
        return Tensor(gathered, usage=Usage())
    placed = module.placed
    if placed and placed.dispatch and frame.receiver is not placed:
        return call_dispatched(frame, node, module, placed, placed.dispatch, arguments)
    inputs = inputs_of(arguments)
    if module.name.startswith("torch.nn.") and module.name.endswith("Loss"):
        return _call_loss(frame, node, module, inputs)
    start = module.location
    if start and not start.portable:
        note_module_input(inputs)
    lead = leading(inputs)
    if lead and start is None and not module.history and module.parent is None:
        if not _places_its_parts(module):
            frame.record(UnplacedCall(frame.site(node), module, lead))
    if lead and lead.pins and (missed := path_without_move(frame, module)):
        frame.record(PartlyPlacedCall(frame.site(node), missed, module.lineage()[-1], lead))
    is_late = lead and lead.pins and start == CPU
    if lead and is_late and placed and placed.history:
        moved = placed.history[-1]
        if has_state(module) and all(contains(moved.statement, n) for n in placed.handed_out):
            frame.record(LateCall(frame.site(node), moved, lead))
    incoming = lead.place.shards if lead and lead.place else frozenset()
    shards = output_shards(frame, module, incoming)
    forward = _method_run(module.cls, method) if module.cls else None
    if forward and method != "generate":
        module.is_split_inside = shards is None
        result = _call_forward(frame, node, forward.bound_to(module), arguments, shards is None)
        if shards is None:
            return result
    else:
        result = _call_outside(frame, node, module, inputs, method)
    is_open = result is UNKNOWN or (
        isinstance(result, Tensor) and not (result.seems_tensor or result.strays)
    )
    if is_open and name_hints.LAYER_GIVING_TENSOR.search(module.name):
        result = Tensor(rank=1)
    location = None if is_late else module.location  # as it will be once it is moved back
    if _runs_on_cpu(frame, module, inputs):
        location = CPU
    if location is None and module.site and frame.handles_data:
        traits.mark(frame, module, traits.CPU_ONLY)
    if location and location.portable and lead and lead.place and lead.place.portable:
        if has_state(module):
            note_together(location, lead.place)
        location = lead.place
    if location and shards:
        keeps_device = module.name.startswith("torch.nn.") and not has_state(module)
        location = location._replace(
            shards=shards, via=location.via if keeps_device else module.label
        )
    elif location and location.shards:
        location = location._replace(shards=frozenset())
    if not forward and not has_state(module) and module.name.startswith("torch.nn."):
        return result
    if lead is None and not module.name and module.kind == "module" and not _is_head(module):
        return UNKNOWN  # it may be a tokenizer or a plain function
    if location is None and _places_its_parts(module):
        return result if isinstance(result, (Tensor, Items)) else Tensor(usage=Usage())
    output = _output(result, location or (lead.place if lead else None), 2)
    if isinstance(output, Tensor) and output.usage and module.kind == "pretrained":
        output.usage.is_output = True
    return output


def _method_run(cls: Class, method: str) -> Function | None:
    if method not in ("forward", "__call__"):
        return cls.method(method)
    return cls.method("forward") or cls.method("__call__")


def _runs_on_cpu(frame: Frame, module: Instance, inputs: list[Operand]) -> bool:
    """A script has built it and its inputs there, and nothing can have moved it."""
    if module.history or module.handed_out or module.parent or module.registered or frame.owner:
        return False
    if module.placed or not (module.site and module.site.frame is frame and has_state(module)):
        return False
    if module.cls and not words_in(module.cls.node).isdisjoint(("to", "cuda", "device")):
        return False
    return bool(inputs) and all(each.tensor.strays and not each.tensor.place for each in inputs)


def path_without_move(frame: Frame, module: Instance) -> Instance | None:
    """The module as it is on a path to here that does not move it, if another path does."""
    whole = module.lineage()[-1]
    if whole.left_behind:
        return whole.left_behind
    built, moved = whole.site, whole.history[0] if len(whole.history) == 1 else None
    if not (built and moved and whole.pin and moved.frame is built.frame is frame):
        return None
    skipped = [test for test in moved.branches if test not in (*built.branches, *frame.branches)]
    return whole if skipped else None


def _places_its_parts(module: Instance) -> bool:
    return module.cls is not None and any(part.pin for part in parts_of(module).values())


def _is_head(module: Instance) -> bool:
    return module.label.endswith(("head", "classifier"))


def _call_forward(
    frame: Frame, node: ast.Call, forward: Function, arguments: Arguments, opened: bool
) -> Value:
    """A hook brings a whole submodule's inputs to its device, whichever shard they come from."""

    def arrived(argument: Argument) -> Argument:
        value = argument.value
        if isinstance(value, Tensor) and value.place and value.place.shards and not opened:
            value = value.copy()
            value.place = value.place and value.place._replace(shards=frozenset())
            return Argument(argument.node, value)
        return argument

    passed = Arguments([arrived(argument) for argument in arguments.positional])
    passed.keywords = {name: arrived(argument) for name, argument in arguments.keywords.items()}
    passed.spread = arguments.spread
    return functions.call(frame, node, forward, passed)


def _call_outside(
    frame: Frame, node: ast.Call, module: Instance, inputs: list[Operand], method: str
) -> Value:
    """A module from a library, which needs its inputs beside its parameters."""
    is_layer = module.name.startswith(("torch.nn.", "torchaudio."))
    if is_layer and inputs and inputs[0].node is not None and "RNN" not in module.name:
        tensors.note_tensor_use(inputs[0].tensor)
    if not has_state(module):
        if is_layer and inputs:
            return inputs[0].tensor.derive(inputs[0].tensor.rank)
        note_cpu_uses(frame, node, "argument", [*inputs, *state_of(module)])
        return Tensor(usage=Usage())
    location = module.location
    if location and not location.portable:
        for operand in inputs:
            for pin in operand.tensor.pins:
                pin.needed_in_place = True  # this module needs it there
    if may_be_gpu(location):
        parameters = Operand(None, Tensor(location))
        for operand in inputs:
            given = operand.tensor
            if module.name == UNSEEN_CLASS and not _is_main_input(node, operand, inputs):
                note_cpu_uses(frame, node, "argument", [operand, parameters])
                continue
            if given.strays or given.pins or on_other_gpus(given.place, location):
                beside = [o for o in inputs if _is_placed(o.tensor)][:1]
                operands = [operand, parameters]
                if beside and beside[0] is not operand and operand.tensor.strays:
                    operands = [operand, beside[0]]
                combine_operands(frame, node, "call", operands, False, module)
    elif inputs and _is_built_here(frame, module) and module.site:
        kind: OriginKind = "constructor" if module.name.startswith("torchaudio.") else "layer"
        layer = Operand(node.func, Tensor(None, (Origin(kind, module.site),), rank=1))
        combine_operands(frame, node, "call", [layer, inputs[0]], False)
    else:
        for operand in inputs:
            operand.tensor.hold_on_cpu()
    certain = is_layer and not name_hints.LAYER_GIVING_TUPLE.search(module.name)
    return Tensor(rank=1) if certain else Tensor(usage=Usage(as_tensor=method == "generate"))


def _is_main_input(call: ast.Call, operand: Operand, inputs: list[Operand]) -> bool:
    """A model may take its other arguments, such as lengths, from the CPU."""
    named = [keyword.value for keyword in call.keywords if keyword.arg in _COMPANIONS]
    return operand is inputs[0] or operand.node in named


def state_of(module: Instance) -> list[Operand]:
    is_layer = module.location and not name_hints.FUNCTION.search(module.label)
    return [Operand(None, Tensor(module.location))] if is_layer else []


def _is_placed(tensor: Tensor) -> bool:
    return tensor.place is not None and tensor.seems_tensor and not tensor.strays


def _is_built_here(frame: Frame, module: Instance) -> bool:
    built = module.site
    in_module = frame.receiver is not None and frame.receiver.is_module
    fits = in_module or module.name.startswith("torchaudio.")
    return bool(built and built.frame is frame and fits and not module.history)


def _call_loss(frame: Frame, node: ast.Call, loss: Instance, inputs: list[Operand]) -> Value:
    # CTC takes targets and lengths from anywhere. Only it has four arguments, so such a call is
    # to a CTC loss, whatever else the callee may be on other paths.
    most = 1 if "CTCLoss" in loss.name or len(node.args) > 3 else 3
    operands = [operand for operand in inputs if operand.node is not None][:most]
    for operand in operands:
        tensors.note_tensor_use(operand.tensor)
    weights = loss.attributes.get(WEIGHTS)
    if isinstance(weights, Tensor) and not loss.history and not loss.registered:
        operands.append(Operand(node.func, weights))
    if not operands:
        return Tensor(rank=SCALAR)
    return combine_operands(frame, node, "loss", operands, False).derive(SCALAR)


def _output(result: Value, place: Place | None, depth: int) -> Value:
    """A module's output is on its device, whatever its `forward` says about shapes."""
    if isinstance(result, Items) and depth and result.exact:
        return Items([_output(item, place, depth - 1) for item in result.values], exact=True)
    if not isinstance(result, Tensor):
        return Tensor(place, usage=Usage()) if depth == 2 or result is UNKNOWN else result
    if (result.strays and not result.place) or (result.place and result.place.kind == "cpu"):
        return result
    output = result.derive(
        result.rank,
        result.usage and Usage(as_tensor=result.seems_tensor and not result.usage.maybe_not_tensor),
    )
    output.place, output.optional, output.strays = place, result.optional, ()
    output.pins = result.pins if result.place == place else ()
    return output


def call_unknown(frame: Frame, node: ast.Call, callee: Value, arguments: Arguments) -> Value:
    """A model or function that came as a parameter, or a submodule of unknown type."""
    if isinstance(callee, Tensor) and callee.usage:
        callee.usage.called = True
    companions = [
        Operand(argument.node, argument.value)
        for name, argument in arguments.keywords.items()
        if name in _COMPANIONS and isinstance(argument.value, Tensor)
    ]
    for operand in companions:
        tensors.note_tensor_use(operand.tensor)
    if any(operand.tensor.strays for operand in companions):
        tensors.note_tensor_use(arguments.value(0) or UNKNOWN)  # the ids that they go with
        ids = [
            Operand(n, v) for n, v in arguments.positional[:1] if isinstance(v, Tensor) and v.place
        ]
        combine_operands(frame, node, "call", [*ids, *companions], False)
    inputs = inputs_of(arguments)
    if len(arguments.all()) == len(inputs) == 2 and name_hints.LOSS_CALL.fullmatch(last_name(node)):
        if any(each.tensor.strays for each in inputs) and all(each.node for each in inputs):
            for operand in inputs:
                tensors.note_tensor_use(operand.tensor)
            loss = Instance("module", UNSEEN_CLASS, None)
            return combine_operands(frame, node, "loss", inputs, False, loss).derive(SCALAR)
    moved_callee = []
    if isinstance(callee, Tensor) and callee.pins:  # what is moved and then called is a module
        note_module_input(inputs)
        moved_callee = [Operand(None, Tensor(callee.place, pins=callee.pins))]
    elif isinstance(callee, Tensor) and any(operand.tensor.pins for operand in inputs):
        frame.record(LibraryCall(frame.site(node), "given model", arguments, callee))
    note_cpu_uses(frame, node, "argument", [*moved_callee, *inputs])
    lead = leading([operand for operand in inputs if operand.tensor.seems_tensor])
    if lead is None and name_hints.MODEL_CALL.search(last_name(node)):
        lead = leading(inputs)
    if lead is None:
        return UNKNOWN
    note_unknown_callee(lead)
    return Tensor(lead.place, pins=lead.pins, usage=Usage())
