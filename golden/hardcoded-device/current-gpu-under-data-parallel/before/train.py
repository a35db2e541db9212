import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(3, 3)

    def forward(self, x: torch.Tensor):
        return self.linear(x) + torch.ones(3).cuda()


if __name__ == "__main__":
    nn.DataParallel(Net()).cuda()(torch.ones(2, 3).cuda())
