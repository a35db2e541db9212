import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, projects):
        super().__init__()
        self.encoder = nn.Linear(3, 3) if projects else nn.Sequential()

    def forward(self, count):
        return self.encoder(torch.ones(count, 3))
