import torch
from torch import nn

SEEN = []


class Logged(nn.Module):
    def forward(self, x: torch.Tensor, table: torch.Tensor, gated=False):
        gate = torch.ones(3)
        SEEN.append(gate)
        return x.flatten() * gate if gated else x


class Drawn(nn.Module):
    def forward(self, x: torch.Tensor, table: torch.Tensor, gated=False):
        gate = torch.ones(3)
        nn.init.normal_(gate)
        return x.flatten() * gate if gated else x


class Index(nn.Module):
    def forward(self, x: torch.Tensor, table: torch.Tensor, gated=False):
        gate = torch.ones(3)
        print(table[gate.long()].tolist())
        return x.flatten() * gate if gated else x


class Noisy(nn.Module):
    def forward(self, x: torch.Tensor, steps: int):
        x = x.flatten()
        noise = torch.randn(3)
        for _ in range(steps):
            x = x + noise
        return x
