import torch
from torch import nn


class Weighted(nn.Module):
    def __init__(self, weights):
        super().__init__()
        self.weights = weights

    def forward(self, x):
        return x * self.weights


print(Weighted(torch.tensor([1.0, 2.0])).cuda()(torch.ones(2).cuda()).tolist())
