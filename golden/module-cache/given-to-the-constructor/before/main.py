import torch
from torch import nn


class Weighted(nn.Module):
    def __init__(self, weight: torch.Tensor):
        super().__init__()
        self.weight = weight

    def forward(self, x: torch.Tensor):
        return x * self.weight


class Placed(nn.Module):
    def __init__(self, prior: torch.Tensor):
        super().__init__()
        self.prior = prior

    def forward(self, x: torch.Tensor):
        return x * self.prior


Placed(torch.ones(3, device="cuda"))
