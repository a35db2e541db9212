import contextlib

import torch
from torch import nn


def as_numbers(method):
    def wrapper(self, *args):
        return method(self, *[each.sum().item() for each in args])

    return wrapper


class Ramp(nn.Module):
    def forward(self, gain):
        with contextlib.suppress(AttributeError):
            gain = gain.softmax(-1)
        return torch.arange(3) * gain


class Settled(nn.Module):
    def forward(self, gain):
        gain = gain.softmax(-1)

        def settle():
            nonlocal gain
            gain = gain.max().item()

        settle()
        return torch.arange(3) * gain


class Decorated(nn.Module):
    @as_numbers
    def forward(self, gain: torch.Tensor):
        return torch.arange(3) * gain
