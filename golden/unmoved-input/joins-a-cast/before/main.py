import numpy as np
import torch
from torch import nn


def load(path):
    return torch.from_numpy(np.load(path))


device = "cuda" if torch.cuda.is_available() else "cpu"
net = nn.Linear(3, 3).to(device)
print(net(load("x.npy").to(torch.float32)))
