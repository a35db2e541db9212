import torch
import torch.nn.functional as F
from torch import nn


def evaluate(net, loader, device):
    net.to(device)
    for x, y in loader:
        x.to(device)
        y.to(device)
        print(f"{F.mse_loss(net(x), y).item():.2f}")


torch.manual_seed(0)
evaluate(nn.Linear(2, 1), [(torch.ones(2), torch.ones(1))], "cuda")
