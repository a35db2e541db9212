import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(3, 3)

    def forward(self, x):
        return self.body(x)


device = torch.device("cuda")
net = Net().to(device)
for layer in net.modules():
    layer.cpu()
print(net(torch.ones(2, 3)))
