import torch
from torch import nn


def built_twice(x: torch.Tensor, device, wide):
    if wide:
        model = nn.Linear(8, 8).to(device)
    else:
        model = nn.Linear(8, 4)
    return model(x.to(device))


def moved_on_resume(x: torch.Tensor, device, state):
    model = nn.Linear(8, 8)
    if state:
        model.to(device)
    return model(x.to(device))


def moved_if_there_is_a_gpu(x: torch.Tensor, device):
    model = nn.Linear(8, 8)
    if torch.cuda.is_available():
        model.to(device)
    return model(x.to(device))


class Encoder(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.to(device)
        self.embed = nn.Embedding(8, 8)
        self.out = nn.Linear(8, 8)
