"""A regression written straight down, with a schedule by epoch and clipping."""

import os

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

BATCH_SIZE = int(os.environ["BATCH_SIZE"])
device = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")

torch.manual_seed(0)
features = torch.randn(64, 6)
targets = features @ torch.randn(6, 1)
loader = DataLoader(TensorDataset(features, targets), batch_size=BATCH_SIZE)

model = nn.Sequential(nn.Linear(6, 8), nn.Tanh(), nn.Linear(8, 1)).to(device)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
scheduler = torch.optim.lr_scheduler.StepLR(optimizer, step_size=1, gamma=0.5)

for epoch in range(3):
    running_loss = 0.0
    for x, y in loader:
        x, y = x.to(device), y.to(device)
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(x), y)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        running_loss += loss.item()
    scheduler.step()
    print(f"epoch {epoch}: loss {running_loss / len(loader):.3f}")

print(f"first layer: {model[0].weight.norm():.3f}")
torch.save(model.state_dict(), "weights.pt")
