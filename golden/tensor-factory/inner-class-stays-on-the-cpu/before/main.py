import torch
from torch import nn


class Parts:
    class Shift(nn.Module):
        def forward(self, x: torch.Tensor):
            return x + torch.ones(3)


shift = Parts.Shift()
print(shift(torch.ones(3)).tolist())
