import torch
from torch import nn

from nets import Net

device = "cuda"
net = Net(device=device)
net(torch.ones(3, device=device))
