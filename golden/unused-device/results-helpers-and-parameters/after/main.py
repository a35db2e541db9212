import torch
from torch import nn


def causal_mask(size, device=None):
    return torch.ones(size, size, device=device).triu(1)


def ramp(size, device=None, dtype=None):
    return torch.arange(size, device=device, dtype=dtype)


def ramps(size, device=None, dtype=None):
    return ramp(size, device=device), ramp(2 * size, dtype=dtype, device=device)


class Norm(nn.Module):
    def __init__(self, width, device=None):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width, device=device))
        self.bias = nn.Parameter(torch.zeros(width, device=device))
