import torch
from torch import nn


class Masked(nn.Module):
    def __init__(self):
        super().__init__()
        self.triangle = None
        self.ramps = {}

    def ramp(self, x):
        n = x.size(-1)
        if n not in self.ramps:
            self.ramps[n] = torch.arange(n, device=x.device)
        return self.ramps[n]

    def forward(self, x):
        if self.triangle is None:
            self.triangle = torch.ones_like(x).tril()
        self.triangle = self.triangle.to(x.device)
        return x * self.triangle + self.ramp(x).to(x.device)


net = Masked()
for gpu in range(2):
    print(net.cuda(gpu)(torch.ones(2, 2, device=gpu)).tolist())
