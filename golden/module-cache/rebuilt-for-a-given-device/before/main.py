import torch
from torch import nn


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.out = nn.Linear(3, 3)

    def build_mask(self, device):
        if self.training:
            self.mask = torch.zeros(3, device=device)

    def forward(self, x):
        return self.out(x) + self.mask
