import torch
from torch import nn

from schedule import Halving

device = "cuda" if torch.cuda.is_available() else "cpu"
net = nn.Linear(3, 3)
optimizer = torch.optim.SGD(net.parameters(), lr=0.1)
optimizer.load_state_dict(torch.load("optimizer.pt"))
schedule = Halving(optimizer)
net.to(device)
schedule.step()
