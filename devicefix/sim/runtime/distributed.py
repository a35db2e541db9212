"""NCCL: gloo carries the values over loopback, and NCCL's rules on devices are checked here.

They follow torch/csrc/distributed/c10d/ProcessGroupNCCL.cpp, and `initTransportsRank` in NCCL's
src/init.cc for two ranks on one GPU.
"""

from __future__ import annotations

import functools
import inspect
import os
import socket
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch._C._distributed_c10d import GradBucket
from torch.distributed import distributed_c10d as c10d

from ..startup import process
from ..verify.ranks import separate_output
from . import gpus
from .gloo import adapt
from .labels import CPU, label_new, label_of, place_of, tensors_in, unobserved
from .operators import Conflict, common_device
from .patching import assign, constant
from .refusals import Call, refuse, refuse_mix

_COLLECTIVES = (
    "all",
    "_all",
    "broadcast",
    "gather",
    "scatter",
    "reduce",
    "_reduce",
    "send",
    "recv",
)
_VERSION = (2, 27, 5)


class _Group:
    """What NCCL would know of a process group."""

    def __init__(self, group: Any, store: Any, takes_cpu: bool) -> None:
        self._rank, self._store = group.rank(), store
        self.takes_cpu = takes_cpu  # it has a second back end, as in "cpu:gloo,cuda:nccl"
        self._connected: list[int] = []

    def check(self, tensors: Sequence[Tensor], call: Call) -> None:
        labelled = [tensor for tensor in tensors if label_of(tensor)]
        with unobserved():
            leader = common_device(labelled) if labelled else None
        if isinstance(leader, Conflict):
            refuse_mix(leader, call)
        elif leader is not None and place_of(leader) != CPU:
            self.connect(place_of(leader), leader)
        elif leader is not None and not self.takes_cpu:
            cause = "No backend type associated with device type cpu: NCCL takes only GPU tensors"
            refuse(RuntimeError(cause), leader)

    def connect(self, place: int, *tensors: Tensor) -> None:
        """Each rank's n-th GPU joins one communicator. The second to claim a GPU is refused."""
        if place in self._connected:
            return
        node, gpu = os.environ.get("GROUP_RANK", "0"), gpus.physical_index(place)
        key = f"devicefix/{len(self._connected)}/{node}/{gpu}"
        owner = int(self._store.compare_set(key, "", str(self._rank)))
        if owner != self._rank:
            first, second = sorted((owner, self._rank))
            cause = (
                f"NCCL: Duplicate GPU detected: rank {first} and rank {second} are both on "
                f"cuda:{gpu}. Give each rank its own, as torch.cuda.set_device(local_rank) does"
            )
            refuse(dist.DistBackendError(cause), *tensors)
        self._connected.append(place)


_groups: dict[str, _Group] = {}


def _nccl_of(group: Any) -> _Group | None:
    return _groups.get(group.group_name) if isinstance(group, dist.ProcessGroup) else None


def _patch_creation() -> None:
    original = c10d._new_process_group_helper
    signature = inspect.signature(original)

    @functools.wraps(original)
    def create(*args: Any, **kwargs: Any) -> Any:
        call = signature.bind(*args, **kwargs)
        asked, device = call.arguments["backend"], call.arguments.get("device_id")
        config = c10d.BackendConfig(asked)
        backends = config.get_device_backend_map()
        is_nccl = "nccl" in backends.values() and gpus.kind() == "cuda"
        if is_nccl and not gpus.count():
            raise ValueError("ProcessGroupNCCL is only supported with GPUs, no GPUs found!")
        if is_nccl or asked == "undefined":
            options = {"device_id", "backend_options", "pg_options"} & call.arguments.keys()
            call.arguments.update(dict.fromkeys(options), backend=dist.Backend("gloo"))
        os.environ.setdefault("GLOO_SOCKET_IFNAME", _loopback())
        is_first = not dist.is_initialized()
        group, store = original(*call.args, **call.kwargs)
        if not isinstance(group, dist.ProcessGroup):  # this rank is no member
            return group, store
        if is_first:
            separate_output(process.session, group.rank())
        _groups.pop(group.group_name, None)
        if is_nccl:
            c10d._world.pg_map[group] = (asked, store)
            c10d._world.pg_backend_config[group] = str(config)
            nccl = _groups[group.group_name] = _Group(group, store, "cpu" in backends)
            if device is not None:
                nccl.connect(gpus.index_of(device))
        return group, store

    assign(c10d, _new_process_group_helper=create)


def _loopback() -> str:
    return next((name for _, name in socket.if_nameindex() if name in ("lo", "lo0")), "lo")


def _checked(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    over_gloo = adapt(name, original)

    @functools.wraps(original)
    def collective(group: Any, *args: Any, **kwargs: Any) -> Any:
        nccl = _nccl_of(group)
        if nccl is None:
            return original(group, *args, **kwargs)
        nccl.check(tensors_in([*args, *kwargs.values()]), Call(original, args, kwargs))
        with unobserved():
            return over_gloo(group, *args, **kwargs)

    return collective


def _patch_groups() -> None:
    kind = dist.ProcessGroup
    barrier, device_types = kind.barrier, vars(kind)["_device_types"]

    def wait_for_all(group: Any, opts: Any = None, **kwargs: Any) -> Any:
        if not hasattr(opts, "device_ids"):
            return barrier(group, *filter(None, [opts]), **kwargs)
        if (nccl := _nccl_of(group)) and opts.device_ids and not nccl.takes_cpu:
            nccl.connect(gpus.index_of(opts.device_ids[0]))
        opts.device, opts.device_ids = torch.device("cpu"), []
        return barrier(group, opts)

    def devices(group: Any) -> Any:
        """`all_gather_object` and its kin pick their device by this."""
        nccl = _nccl_of(group)
        return [torch.device("cuda")] if nccl and not nccl.takes_cpu else device_types.fget(group)

    names = [name for name in vars(kind) if name.startswith(_COLLECTIVES)]
    assign(kind, **{name: _checked(name, getattr(kind, name)) for name in names})
    assign(kind, barrier=wait_for_all, _device_types=property(devices))


def _patch_data_parallel() -> None:
    """DDP's reducer is compiled code, which calls no Python method of the group."""
    for name in ("_verify_params_across_processes", "_broadcast_coalesced"):
        setattr(dist, name, _checked_first_tensor(getattr(dist, name)))
    flat = GradBucket.buffer

    def buffer(bucket: Any) -> Tensor:
        gradients: Tensor = flat(bucket)
        if label := label_of(bucket.parameters()[0]):
            label_new(gradients, label)
        return gradients

    assign(GradBucket, buffer=buffer)


def _checked_first_tensor(original: Callable[..., Any]) -> Callable[..., Any]:
    """The others may lie elsewhere: DDP sends one bucket for each device."""

    def collective(group: Any, tensors: Sequence[Tensor], *args: Any) -> Any:
        if nccl := _nccl_of(group):
            on_cpu = [tensor for tensor in tensors if place_of(tensor) == CPU]
            nccl.check([*on_cpu, *tensors][:1], Call(original, (tensors,), {}))
        return original(group, tensors, *args)

    return collective


class _Options:
    """NCCL's tuning options, which change no value."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.config = type("Config", (), {})()


def patch() -> None:
    _patch_creation()
    _patch_groups()
    _patch_data_parallel()
    for module in (dist, c10d):
        assign(module, is_nccl_available=lambda: gpus.kind() == "cuda")
        for name in ("ProcessGroupNCCL", "ProcessGroupCudaP2P"):  # torch 2.4 names both
            vars(module).setdefault(name, type(name, (), {"Options": _Options}))
    batch = dist.batch_isend_irecv

    @functools.wraps(batch)
    def batch_isend_irecv(p2p_op_list: Any) -> Any:
        with unobserved():  # on CUDA tensors, older releases have the back end merge the calls
            return batch(p2p_op_list)

    assign(dist, batch_isend_irecv=batch_isend_irecv)
    assign(c10d, default_pg_nccl_timeout=timedelta(minutes=10))
    assign(torch.cuda.nccl, version=constant(_VERSION))
