import torch
from torch import nn


class Rotary(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("rates", torch.ones(2))
        self.build(4)

    def build(self, length):
        self.length = length
        self.cos = torch.outer(
            torch.arange(length, device=self.rates.device).float(), self.rates
        ).cos()

    def forward(self, x):
        if len(x) > self.length:
            self.build(len(x))
        self.cos = self.cos.to(x.device)
        return x * self.cos[: len(x)]


class Gain(nn.Module):
    def __init__(self, trainable):
        super().__init__()
        if trainable:
            self.gain = nn.Parameter(torch.ones(2))
        else:
            self.register_buffer("gain", torch.ones(2), persistent=False)

    def forward(self, x):
        return x * self.gain


net = nn.Sequential(Rotary(), Gain(False), Gain(True)).cuda()
print([f"{net(torch.ones(n, 2).cuda()).sum().item():.2f}" for n in (3, 6)], list(net.state_dict()))
