import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = []
        for _ in range(2):
            self.layers.append(nn.Linear(2, 2))
        self.heads = {"a": nn.Linear(2, 1), "b": nn.Linear(2, 1)}

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return self.heads["a"](x)


torch.manual_seed(0)
print(f"{Net().cuda()(torch.ones(2).cuda()).item():.2f}")
