import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(3, 3)

    def forward(self, x):
        shift = torch.ones(3, device="cuda" if x.is_cuda else "cpu")
        return self.linear(x) + shift


if __name__ == "__main__":
    Net().cuda()(torch.ones(2, 3).cuda())
