import torch
from torch import nn


class Positions(nn.Module):
    def __init__(self, width):
        super().__init__()
        table = torch.zeros(8, width)
        table[:, 0] = torch.arange(8)
        self.table = table.unsqueeze(0)  # one row for each position
        self.order = torch.tensor([1, 0, 2])

    def forward(self, x):
        return (x + self.table[:, : x.size(1)])[..., self.order]


net = Positions(3).cuda()
print(net(torch.ones(1, 2, 3).cuda()).tolist(), list(net.state_dict()))
