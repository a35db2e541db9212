import torch
from torch import nn


class Norm(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.where = dict(dtype=torch.float32, device=device)
        self.mean = nn.Parameter(torch.zeros(3)).to(**self.where)
