import torch
from torch import nn

device = "cuda" if torch.cuda.is_available() else "cpu"
net = nn.Sequential(nn.Linear(3, 3)).to(device)
net.head = nn.Linear(3, 3)
nn.init.normal_(net.head.weight)
torch.save(net.state_dict(), "start.pt")
