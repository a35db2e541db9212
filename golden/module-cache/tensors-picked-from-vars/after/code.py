import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.ones(3)

    def forward(self, x: torch.Tensor):
        return x - self.table.to(x.device)


def double_tables(net):
    for key, each in list(vars(net).items()):
        if torch.is_tensor(each):
            setattr(net, key, each * 2)
