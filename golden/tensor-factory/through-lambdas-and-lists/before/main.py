import torch
from torch import nn


def default(value, fallback):
    if value is not None:
        return value
    return fallback() if callable(fallback) else fallback


class Block(nn.Module):
    def forward(self, x: torch.Tensor, mask=None):
        mask = default(mask, lambda: torch.ones(4, 4))
        q, k = map(lambda t: t.flatten(1), (x, x))
        return torch.linalg.solve_triangular(q, torch.eye(4), upper=True), k * mask


class Rows(nn.Module):
    def forward(self, x: torch.Tensor):
        rows = torch.Tensor()
        for scale in range(2):
            rows = torch.cat([rows, x * scale])
        return rows


def weighted(x: torch.Tensor, weights=None):
    if weights is None:
        weights = torch.ones(3)
    else:
        weights = weights.to(x.device)
    return x * weights
