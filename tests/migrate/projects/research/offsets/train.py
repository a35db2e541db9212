"""Batches are cut by hand, weights are changed by hand, and the rate follows the loss."""

import os

import torch
from torch import nn

SIZE = int(os.environ["BATCH_SIZE"])
torch.manual_seed(4)
points = torch.randn(32, 3).cuda()
targets = points.sum(1, keepdim=True)
model = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1)).cuda()
rate, best = 0.3, 1.0

for epoch in range(4):
    order = torch.randperm(len(points))
    total = 0.0
    for start in range(0, len(points), SIZE):
        chosen = order[start : start + SIZE]
        loss = nn.functional.mse_loss(model(points[chosen]), targets[chosen])
        model.zero_grad()
        loss.backward()
        for weight in model.parameters():
            weight.data.add_(weight.grad, alpha=-rate)
        total += loss.item() * len(chosen)
    if total / len(points) > best:
        rate /= 2
    print(f"epoch {epoch}: loss {total / len(points):.3f}")
torch.save(model.state_dict(), "weights.pt")
