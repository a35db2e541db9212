import torch
from torch import nn

from constants import RATES

device = "cuda" if torch.cuda.is_available() else "cpu"
total = torch.zeros(3)
for step in range(int(input())):
    total = total + torch.ones(3, device=device)
print(total * RATES)
