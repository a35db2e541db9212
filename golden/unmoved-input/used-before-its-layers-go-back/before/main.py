import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = nn.Linear(3, 3)
x = torch.ones(2, 3)
print(net(x))
net.to(device)
print(net(x.to(device)))
[layer.cpu() for layer in net.modules()]
print(net(x))
