import contextlib

import torch
from torch import nn


@contextlib.contextmanager
def on_host(model, device):
    model.cpu()
    yield
    model.to(device)


device = "cuda" if torch.cuda.is_available() else "cpu"
net = nn.Linear(3, 3).to(device)
x = torch.ones(2, 3)
with on_host(net, device):
    print(net(x))
