import torch
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(3, 3)
        self.proj = nn.Sequential(nn.Linear(3, 3))

    def forward(self):
        return self.proj(torch.ones(3))


class Doubling(Net):
    def __init__(self, like: Net | None = None):
        nn.Module.__init__(self)

    def proj(self, x):
        return x * 2
