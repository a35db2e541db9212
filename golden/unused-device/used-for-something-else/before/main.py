import torch
from torch import nn


def accuracies(model, batches, device):
    return torch.tensor([model(x.to(device)).mean().item() for x in batches])


class Net(nn.Module):
    def __init__(self, width, device):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(width))
        self.to(device)


class Encoder(nn.Module):
    def __init__(self, device="cuda"):
        super().__init__()
        self.body = nn.Linear(3, 3, device=device)
        self.register_buffer("mean", torch.zeros(3))


def confusion(pairs, device):
    counts = torch.zeros(4, 4)
    for label, guess in pairs:
        counts[label][guess] += 1
    return counts


def blend(x, y, device="cpu"):
    return x + y.to(x.device)


def blend_twice(x, y, device):
    return blend(x.to(device), y)
