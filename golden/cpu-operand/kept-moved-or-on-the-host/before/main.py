import filters
import torch
from torch import nn


class Smooth(nn.Module):
    def forward(self, x: torch.Tensor):
        filters.log_image(x, torch.ones(3, 3))
        lengths = torch.full((len(x),), 3)
        x = filters.pack(x, lengths)
        x = filters.blend(x, torch.ones(3), device=x.device)
        return filters.convolve(x.cpu(), torch.ones(3, 3))


def decode(schema, row: torch.Tensor):
    filters.Row(torch.zeros(4, dtype=schema.dtype))
    return filters.merge(row, torch.empty(0))


def table(size):
    return filters.normalise(filters.load(), torch.ones(size))
