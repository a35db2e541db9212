import numpy as np
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.from_numpy(np.linspace(0, 1, 3))

    def forward(self, x):
        x = x + torch.tensor(np.linspace(0, 1, 3)).float().to(x.device)
        x = x + torch.arange(3, dtype=torch.float64).sin().float().to(x.device)
        return x + self.table.float().to(x.device)


Net().to("mps")(torch.ones(3, device="mps"))
