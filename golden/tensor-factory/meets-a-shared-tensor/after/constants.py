import torch

RATES = torch.ones(3)
