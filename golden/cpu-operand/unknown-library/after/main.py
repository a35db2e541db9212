import filters
import torch
import zoo
from torch import nn


class Smooth(nn.Module):
    def __init__(self):
        super().__init__()
        self.taps = torch.ones(5)

    def forward(self, x: torch.Tensor):
        blurred = filters.convolve(x, torch.ones(3, 3, device=x.device))
        return blurred, filters.along_rows(x, self.taps.to(x.device))


def regularise(x: torch.Tensor):
    gram = filters.gram(x)
    return gram + torch.eye(4, dtype=gram.dtype, device=gram.device)


def warm_up(device):
    net = zoo.Net().to(device)
    net(torch.zeros(1, 3, 8, 8, device=device))
