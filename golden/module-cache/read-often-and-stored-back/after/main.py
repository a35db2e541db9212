import torch
from torch import nn


class Bounds(nn.Module):
    def __init__(self):
        super().__init__()
        self.edges = torch.linspace(0, 1, 4)

    def forward(self, x):
        x = x.view(-1, 4)
        self.edges = self.edges.to(x.device)
        low = x - self.edges
        high = x + self.edges
        return low * high * self.edges


net = Bounds().cuda().half()
