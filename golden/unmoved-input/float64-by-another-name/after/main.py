import sys

import torch
from torch import nn

PRECISE = torch.float64

device = torch.device(sys.argv[1])
net = nn.Linear(3, 3).to(device)
x = torch.linspace(0.1, 1, 3, dtype=PRECISE).float().to(device)
print(net(x))
