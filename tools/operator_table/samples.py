"""Valid calls of torch's functions, recorded from the samples of torch's own OpInfo database."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

_SAMPLES_READ, _KEPT_OF_A_FORM, _KEPT, _LARGEST = 60, 2, 12, 5000


class Call(NamedTuple):
    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @property
    def tensors(self) -> list[Tensor]:
        return [each for each in tree_leaves((self.args, self.kwargs)) if isinstance(each, Tensor)]

    def replacing(self, change: Callable[[Tensor], Any]) -> Call:
        return Call(self.function, *tree_map_only(Tensor, change, (self.args, self.kwargs)))

    def run(self) -> Any:
        return self.function(*self.args, **self.kwargs)


class Samples:
    """A few calls of each form of each Python function and ATen operator."""

    def __init__(self) -> None:
        self.calls: dict[Any, list[Call]] = defaultdict(list)
        self._forms: dict[Any, int] = defaultdict(int)

    def run(self, call: Call) -> Any:
        """Make a call, and keep a copy of it if it succeeds."""
        tensors = call.tensors
        usable = all(t.layout == torch.strided and 0 < t.numel() < _LARGEST for t in tensors)
        form = (call.function, *call.kwargs, *(min(t.numel(), 2) for t in tensors))
        if not usable or self._forms[form] >= _KEPT_OF_A_FORM:
            return call.run()
        copy = call.replacing(lambda tensor: tensor.detach().clone())
        result = call.run()
        self._forms[form] += 1
        kept = self.calls[call.function]
        kept.append(copy)
        kept.sort(key=lambda each: -sum(tensor.numel() > 1 for tensor in each.tensors))
        del kept[_KEPT:]
        return result


class _Functions(TorchFunctionMode):
    def __init__(self, samples: Samples) -> None:
        self._samples = samples

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        return self._samples.run(Call(func, tuple(args), kwargs or {}))


class _Operators(TorchDispatchMode):
    def __init__(self, samples: Samples) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._samples = samples

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        call = Call(func, tuple(args), kwargs or {})
        with torch._C.DisableTorchFunction():
            return self._samples.run(call) if len(call.tensors) > 1 else call.run()


def record() -> dict[Any, list[Call]]:
    torch.manual_seed(0)
    samples = Samples()
    for call in (*_opinfo_calls(), *_further_calls()):
        with suppress(Exception):  # an in-place variant refuses some of the samples
            fresh = call.replacing(torch.clone)
            with _Functions(samples), _Operators(samples):
                fresh.run()
    return dict(samples.calls)


def _opinfo_calls() -> Iterator[Call]:
    from torch.testing._internal.common_methods_invocations import op_db

    for info in op_db:
        supported = info.supported_dtypes("cpu")
        wanted = (torch.float32, torch.int64, torch.bool, torch.complex64)
        dtype = next((each for each in wanted if each in supported), None)
        if dtype is None:
            continue
        samples = list(islice(info.sample_inputs("cpu", dtype), _SAMPLES_READ))
        if all(len(Call(None, (s.input, s.args), s.kwargs).tensors) < 2 for s in samples):
            samples = samples[:4]
        for each in (info, *info.aliases):
            for variant in filter(None, (each.op, each.method_variant, each.inplace_variant)):
                for sample in samples:
                    kwargs = {k: v for k, v in sample.kwargs.items() if k != "device"}
                    yield Call(variant, (sample.input, *sample.args), kwargs)


def _further_calls() -> Iterator[Call]:
    """Common forms that the database lacks."""
    functional = torch.nn.functional
    square, row, index = torch.rand(2, 2), torch.rand(2), torch.tensor([0, 1])
    for function, *args in (
        (Tensor.type_as, square, square.double()),
        (Tensor.copy_, square, square + 1),
        (Tensor.fill_, square, row[0]),
        (Tensor.bernoulli_, square, square / 2),
        (Tensor.is_set_to, square, square + 1),
        (Tensor.is_same_size, square, square + 1),
        (torch.is_same_size, square, square + 1),
        (torch.result_type, square, square + 1),
        (torch.fill, square, row[0]),
        (torch.quantile, square, row),
        (Tensor.quantile, square, row),
        (torch.nanquantile, square, row),
        (Tensor.nanquantile, square, row),
        (torch.randint_like, square, index[1] + 2),
        (Tensor.float_power_, square.double(), square.double()),
        (torch.grid_sampler, square[None, None], torch.rand(1, 2, 2, 2), 0, 0, False),
        (torch.slice_scatter, square, square + 1),
        (Tensor.slice_scatter, square, square + 1),
        (torch.convolution, square[None], torch.rand(2, 2, 1), row, [1], [0], [1], False, [0], 1),
        (torch.embedding, square, index),
        (torch.chain_matmul, square, square + 1),
        (torch.binomial, square.ceil(), square),
        (functional.sigmoid, square),
        (functional.gumbel_softmax, square),
        (functional.affine_grid, torch.rand(1, 2, 3), (1, 1, 2, 2)),
        (torch.nn.utils.rnn.pad_sequence, [row, row + 1]),
    ):
        yield Call(function, tuple(args), {})
    for loss in (functional.l1_loss, functional.mse_loss, functional.huber_loss):
        yield Call(loss, (square, square + 1), {"weight": square + 2})
