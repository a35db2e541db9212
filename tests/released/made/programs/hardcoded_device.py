import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x + torch.arange(x.size(0)).cuda()


device = "cuda" if torch.cuda.is_available() else "cpu"
print(Net().to(device)(torch.ones(2, device=device)).tolist())
