"""What the analysis saw happen. Rules read these and decide what is a fault."""

from __future__ import annotations

import ast
from typing import Literal, NamedTuple

from .dispatch import Dispatch
from .frames import Argument, Arguments, Site
from .values import Device, Instance, Origin, Tensor, Value

HostNeed = Literal["numpy", "lengths", "index", "random state"]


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


Event = (
    DeviceConflict
    | ModelMove
    | HolderMove
    | ModelCall
    | UnplacedCall
    | ModelWrap
    | HostUse
    | TensorMove
    | FixedDevice
    | DeviceUse
    | LibraryCall
    | Attachment
)
