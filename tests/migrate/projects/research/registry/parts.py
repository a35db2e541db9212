import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

MODELS = {}


def register(cls):
    MODELS[cls.__name__.lower()] = cls
    return cls


@register
class Deep(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.head = nn.Linear(3, 4), nn.Linear(4, 1)

    def forward(self, x):
        return self.head(self.body(x).tanh())


class PointLoader(DataLoader):
    def __init__(self, size):
        points = torch.linspace(-1, 1, 96).reshape(3, 32).T
        self.width = 3
        super().__init__(TensorDataset(points, points.sum(1, keepdim=True)), size)
