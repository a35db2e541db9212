import torch
from torch import nn

torch.manual_seed(0)
device = torch.device("cuda")
weights = torch.tensor([1.0, 3.0])
criterion = nn.CrossEntropyLoss(weight=weights)
net = nn.Linear(2, 2).to(device)
loss = criterion(net(torch.ones(1, 2, device=device)), torch.tensor([1], device=device))
print(f"{loss.item():.2f}")
