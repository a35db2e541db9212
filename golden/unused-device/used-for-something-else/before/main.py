import torch
from torch import nn


def accuracies(model, batches, device):
    return torch.tensor([model(x.to(device)).mean().item() for x in batches])


class Net(nn.Module):
    def __init__(self, width, device):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(width))
        self.to(device)
