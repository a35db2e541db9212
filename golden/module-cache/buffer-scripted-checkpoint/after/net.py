import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.mean = torch.tensor([0.5, 0.4, 0.3])
        self.linear = nn.Linear(3, 2)

    def forward(self, x):
        return self.linear(x - self.mean.to(self.linear.weight.device))
