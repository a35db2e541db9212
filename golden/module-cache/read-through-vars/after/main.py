import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.proj = nn.Linear(3, 3)
        self.scale = torch.tensor([1001.3, 0.27, 3.1])

    def forward(self, x: torch.Tensor):
        return self.proj(x * self.scale.to(self.proj.weight.device))


device = "cuda" if torch.cuda.is_available() else "cpu"
net = Net()
print(sorted(vars(net)))
print(net.to(device)(torch.ones(2, 3, device=device)))
