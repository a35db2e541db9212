import torch
from torch import nn

net = nn.Tanh().to("cuda:0")
x = torch.ones(2, 3).to("cuda:0")
x.to("cuda:1")
print(net(x))
