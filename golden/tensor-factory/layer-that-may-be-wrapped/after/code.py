import torch
from torch import nn


class Wrapper(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, x):
        return self.inner(x)


class Net(nn.Module):
    def __init__(self, plain):
        super().__init__()
        self.proj = nn.Linear(3, 3) if plain else Wrapper(nn.Linear(3, 3))

    def forward(self, count):
        return self.proj(torch.ones(count, 3, device=next(self.parameters()).device))
