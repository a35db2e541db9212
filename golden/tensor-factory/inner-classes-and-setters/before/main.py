import torch
from torch import nn


class Model(nn.Module):
    class Shift(nn.Module):
        def forward(self, x: torch.Tensor):
            return x + torch.ones(3)

    def __init__(self):
        super().__init__()
        self.shift = self.Shift()
        self.linear = nn.Linear(3, 3)

    @property
    def bias(self):
        return self.linear.bias

    @bias.setter
    def bias(self, number):
        self.linear.bias.data = self.linear.bias.data * torch.zeros(3) + number

    if hasattr(torch, "compile"):

        def forward(self, x: torch.Tensor):
            return self.shift(x) * torch.ones(3)

    else:

        def forward(self, x: torch.Tensor):
            return self.shift(x)


model = Model().cuda()
model.bias = 1.0
print(model(torch.ones(3).cuda()).tolist(), model.bias.tolist())
