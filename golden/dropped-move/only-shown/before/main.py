import torch
from torch import nn

device = "cuda" if torch.cuda.is_available() else "cpu"
net = nn.Linear(3, 3).to(device)
x = torch.ones(2, 3)
x.to(device)
print(torch.rand_like(x))
if input():
    print(net(x))
