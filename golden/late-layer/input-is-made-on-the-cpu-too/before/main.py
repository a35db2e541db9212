import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.proj = nn.Linear(3, 3)

    def forward(self, values: list[float]):
        inputs = torch.tensor(values)
        return self.proj(inputs)


device = torch.device("cuda")
net = Net().to(device)
net.proj = nn.Sequential(nn.Linear(3, 2), nn.Tanh())
print(net([1.0, 2.0, 3.0]))
