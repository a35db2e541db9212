import torch
from settings import DEVICE


def run_epoch(model, loader, optimizer=None):
    model.train(optimizer is not None)
    total = 0.0
    for points, labels in loader:
        loss = torch.nn.functional.cross_entropy(model(points.to(DEVICE)), labels.to(DEVICE))
        if optimizer is not None:
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        total += loss.item()
    return total / len(loader)


def save(model, path):
    torch.save(model.state_dict(), path)
