import contextlib

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(3, 3)

    def forward(self, x):
        return self.body(x)


@contextlib.contextmanager
def on_host(model, device):
    model.cpu()
    yield
    model.to(device)


device = "cuda" if torch.cuda.is_available() else "cpu"
net = Net().to(device)
x = torch.ones(2, 3)
with on_host(net, device):
    print(net(x.to(next(net.parameters()).device)))
