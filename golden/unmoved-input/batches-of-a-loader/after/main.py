import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(2, 1)

    def forward(self, x):
        return self.linear(x)


def evaluate(net, loader):
    for x, y in loader:
        print(f"{F.mse_loss(net(x.to(device)), y.to(device)).item():.2f}")


torch.manual_seed(0)
device = torch.device("cuda")
net = Net().to(device)
evaluate(net, DataLoader(TensorDataset(torch.ones(2, 2), torch.ones(2, 1)), batch_size=2))
print(f"{net(torch.zeros(1, 2, device=device)).item():.2f}")
