import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Evaluator:
    def __init__(self, net, device="cuda"):
        self.device = device
        self.net = net.to(device)

    def run(self, loader):
        return [self.net(x).detach().numpy().shape for (x,) in loader]


print(Evaluator(nn.Linear(2, 1)).run(DataLoader(TensorDataset(torch.ones(1, 2)))))
