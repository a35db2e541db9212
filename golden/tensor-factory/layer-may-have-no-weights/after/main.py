import sys

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, projects):
        super().__init__()
        self.proj = nn.Linear(3, 3) if projects else nn.Identity()

    def forward(self, values):
        output = self.proj(torch.tensor(values))
        return output * torch.ones(3, dtype=torch.double).to(output.device)


device = torch.device("cuda")
net = Net(len(sys.argv) > 1)
net.proj.to(device)
print(net([1.0, 2.0, 3.0]))
