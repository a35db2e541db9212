import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(3, 3)

    def forward(self, x):
        return self.body(x)


device = "cuda" if torch.cuda.is_available() else "cpu"
net = Net().to(device)
x = torch.ones(2, 3)
try:
    print(net(x))
except RuntimeError:
    print(net.cpu()(x))
