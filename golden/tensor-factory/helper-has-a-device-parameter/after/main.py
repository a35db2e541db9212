import torch
from torch import nn

SHIFT = torch.tensor([1.0, 2.0])


def ramp(length, device=None):
    return torch.arange(length, device=device)


class Net(nn.Module):
    def forward(self, x):
        return x + ramp(2, device=x.device) + ramp(2, x.device) + SHIFT.to(x.device)


print(Net()(torch.ones(2).cuda()).tolist())
