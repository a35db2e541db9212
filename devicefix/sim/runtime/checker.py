"""Torch-dispatch modes, which see each ATen operator and are too slow to leave on."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from .labels import label_new, label_of, tensors_in, unobserved
from .operators import Conflict, judge_kernel


class _Mode(TorchDispatchMode):  # type: ignore[no-untyped-call]
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # spares the slow import of the compiler


class Checker(_Mode):
    """Judges the operators of one call whose tensors are on several devices."""

    def __init__(self, on_conflict: Callable[[Conflict], None]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._on_conflict = on_conflict
        self.refusal: RuntimeError | None = None

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        with unobserved():
            return self._run(func, args, kwargs or {})

    def _run(self, operator: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        inputs = tensors_in([*args, *kwargs.values()])
        labels = [label for label in map(label_of, inputs) if label]
        label = labels[0] if labels else None
        if len({label.place for label in labels}) > 1:
            if operator.has_kernel_for_dispatch_key(torch._C.DispatchKey.CompositeImplicitAutograd):
                with self:  # under inference_mode, composite operators arrive whole
                    return operator.decompose(*args, **kwargs)
            verdict = judge_kernel(operator, args, kwargs)
            if isinstance(verdict, Conflict):
                try:
                    self._on_conflict(verdict)
                except RuntimeError as error:
                    self.refusal = error
                    raise
                verdict = verdict.anchor
            label = label_of(verdict)
        result = operator(*_with_tensors(operator, args), **kwargs)
        if label:
            label_new(result, label)
        return result


def _with_tensors(operator: Any, args: Sequence[Any]) -> Sequence[Any]:
    """A traced size reaches a mode as a number, which most operators do not take for a tensor."""
    if torch._C._should_allow_numbers_as_tensors(operator.overloadpacket.__name__):
        return args
    return [
        torch.tensor(value)
        if isinstance(value, int | float) and str(each.type) == "Tensor"
        else value
        for each, value in zip(operator._schema.arguments, args, strict=False)
    ]


class GradientLabeller(_Mode):  # type: ignore[no-untyped-call]
    """Passes labels on through the built-in backward formulas, which need no checking."""

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        with unobserved():
            labels = [
                label for label in map(label_of, tensors_in([*args, *kwargs.values()])) if label
            ]
            result = func(*args, **kwargs)
            if labels:
                label_new(result, max(labels, key=lambda label: label.place >= 0))
        return result
