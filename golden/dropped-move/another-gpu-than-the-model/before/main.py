import os

import torch
from torch import nn

device = torch.device(os.environ.get("DEVICE", "cpu"))
net = nn.Linear(3, 3)
net.to(device)
x = torch.ones(2, 3).to(device)
x.to("cuda:1")
print(net(x))
