import torch
from accelerate import dispatch_model
from torch import nn

torch.manual_seed(0)
net = dispatch_model(nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 1)), {"0": "cpu", "1": 0})
x = torch.ones(2).to(next(net.parameters()).device)
print(f"{net(x).item():.2f}")
