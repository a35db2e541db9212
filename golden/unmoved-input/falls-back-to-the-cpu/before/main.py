import torch
from torch import nn

device = "cuda" if torch.cuda.is_available() else "cpu"
net = nn.Linear(3, 3).to(device)
x = torch.ones(2, 3)
try:
    out = net(x)
except RuntimeError:
    out = net.cpu()(x)
print(out.detach().tolist())
