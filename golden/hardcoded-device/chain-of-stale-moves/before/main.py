import torch
from torch import nn


class Encoder(nn.Module):
    def __init__(self, device="cuda"):
        super().__init__()
        self.device = device
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 2)

    def forward(self, x, y):
        x = x.to(self.device)
        y = y.to(self.device)
        hidden = self.first(torch.cat([x, y], -1).to(self.device))
        return self.second(hidden.mean(0, keepdim=True).to(self.device))


net = nn.DataParallel(Encoder().cuda())
