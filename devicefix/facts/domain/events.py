"""What the analysis saw happen. Rules read these and decide what is a fault."""

from __future__ import annotations

import ast
from typing import Literal, NamedTuple

from .dispatch import Dispatch
from .frames import Argument, Arguments, Site
from .places import Place
from .values import Device, Function, Instance, Origin, Tensor, Value

HostNeed = Literal["numpy", "lengths", "argument", "array", "arithmetic", "index", "random state"]


class Operand(NamedTuple):
    """`node` is None where the tensor has no expression of its own, as for an item of a list."""

    node: ast.expr | None
    tensor: Tensor
    written: bool = False  # the operation changes it in place
    container: ast.expr | None = None  # the list or tuple that it is an item of


class DeviceConflict(NamedTuple):
    """Two operands that one operation needs on the same device, and that may not be."""

    site: Site
    operation: str
    first: Operand
    second: Operand
    module: Instance | None = None  # where `second` stands for a called module's parameters


class ModelMove(NamedTuple):
    """`.to(device)`, `.cuda()` or `.cpu()` on a module. `model.site` is where it was made."""

    site: Site
    model: Instance
    dispatch: Dispatch | None
    device: Device
    device_node: ast.expr | None
    dtype: Argument | None


class HolderMove(NamedTuple):
    """A move of a module whose submodule, named `part`, is dispatched."""

    site: Site
    holder: Instance
    part: str
    device: Device


class ModelCall(NamedTuple):
    """A call of a dispatched model, of its `generate`, or of one of its parts."""

    site: Site
    model: Instance
    model_node: ast.expr | None
    dispatch: Dispatch
    arguments: Arguments
    part: str


class UnplacedCall(NamedTuple):
    """A module that has not been moved is called with a tensor that may be on a GPU."""

    site: Site
    module: Instance
    tensor: Tensor


class PartlyPlacedCall(NamedTuple):
    """A module that only some paths move gets a tensor that was sent to a device."""

    site: Site
    unmoved: Instance  # as it is on the other paths
    module: Instance
    tensor: Tensor


class LateCall(NamedTuple):
    """A module that `moved` has sent to the CPU gets a tensor that was sent to a device."""

    site: Site
    moved: Site
    tensor: Tensor


class ModelWrap(NamedTuple):
    """A module handed to DataParallel, DDP, FSDP or `accelerator.prepare`."""

    site: Site
    wrapper: str
    model: Instance
    dispatch: Dispatch | None
    pin: Origin | None


class HostUse(NamedTuple):
    """A tensor that may be on a GPU where only the CPU will do."""

    site: Site
    operand: Operand
    need: HostNeed


class TensorMove(NamedTuple):
    """A move whose result is dropped, or that is applied to a new `nn.Parameter`."""

    site: Site
    tensor: Tensor
    result: Tensor


class FixedDevice(NamedTuple):
    """A new tensor that goes to a GPU named in the code."""

    pin: Origin


class DeviceUse(NamedTuple):
    """A tensor sent to a device that was read from a dispatched model."""

    site: Site
    device: Device


class LibraryCall(NamedTuple):
    """A call of a library function that rules have an interest in, by its short name."""

    site: Site
    name: str
    arguments: Arguments
    result: Value


class Attachment(NamedTuple):
    """A module, or a container of modules, assigned to an attribute of a module."""

    site: Site
    owner: Instance
    name: str
    value: Value
    owner_moves: int | None  # how often the owner had been moved; None if it had no place yet


CpuUseKind = Literal[
    "operand",  # of an operation whose other operands may or may not be tensors on a GPU
    "argument",  # of a call that cannot be followed
    "field",  # of an object
    "filled",  # by slices, with values from elsewhere
    "state",  # it becomes a parameter or a buffer
    "collective",
]


class CpuUse(NamedTuple):
    """A use of a CPU tensor that shows no conflict by itself, and the tensors beside it."""

    site: Site
    kind: CpuUseKind
    operand: Operand
    others: tuple[Operand, ...] = ()


class Return(NamedTuple):
    """A `return` in a function's run for all its callers."""

    site: Site
    value: Value


class OmittedDevice(NamedTuple):
    """A call that leaves out a `device`."""

    site: Site
    callee: Function


class RandomDraw(NamedTuple):
    """Numbers drawn with a `generator=`. `place` is None for a new tensor with no `device=`."""

    site: Site
    generator: Argument
    place: Place | None


class ProjectCall(NamedTuple):
    """A call of a function whose findings depend on what it is given."""

    site: Site
    function: Function
    given: dict[str, Argument]
    is_spread: bool
    types_matter: bool  # a fix may rest on the types of its arguments


class SkippedCall(NamedTuple):
    """A call of one of the project's functions that the run does not go into."""

    function: Function
    arguments: Arguments


class Construction(NamedTuple):
    """One of the project's modules is built, other than as a part of another."""

    site: Site
    module: Instance


Event = (
    DeviceConflict
    | ModelMove
    | HolderMove
    | ModelCall
    | UnplacedCall
    | PartlyPlacedCall
    | LateCall
    | ModelWrap
    | HostUse
    | TensorMove
    | FixedDevice
    | DeviceUse
    | LibraryCall
    | Attachment
    | CpuUse
    | Return
    | RandomDraw
    | ProjectCall
    | SkippedCall
    | Construction
    | OmittedDevice
)
