import torch
from torch import nn

device = "cuda" if torch.cuda.is_available() else "cpu"
net = nn.Linear(3, 3).to(device)
for layer in net.modules():
    layer.cpu()
print(net(torch.ones(2, 3)))
