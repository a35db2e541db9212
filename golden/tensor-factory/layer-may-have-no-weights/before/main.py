import sys

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, projects):
        super().__init__()
        self.proj = nn.Linear(3, 3) if projects else nn.Identity()

    def forward(self, values):
        return self.proj(torch.tensor(values)) * torch.ones(3, dtype=torch.double)


device = torch.device("cuda")
net = Net(len(sys.argv) > 1)
net.proj.to(device)
print(net([1.0, 2.0, 3.0]))
