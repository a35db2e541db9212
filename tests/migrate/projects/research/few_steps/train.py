"""The batches differ in length, the short one is skipped, and each is trained on in pieces."""

import torch
from torch import nn
from torch.utils.data import DataLoader

rows = [torch.randn(length, 2) for length in (3, 3, 7, 7, 5, 5, 2, 2, 9, 9, 3)]
loader = DataLoader(rows, batch_size=2)
model = nn.Linear(2, 2).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

for batch in loader:
    if batch.size(0) < 2:
        continue
    for position in range(batch.size(1)):
        optimizer.zero_grad()
        model(batch[:, position].cuda()).square().mean().backward()
        optimizer.step()
