"""Loops in functions, a test set that no batch size divides, and the best weights read back."""

import argparse
import os

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Classifier(nn.Module):
    def __init__(self, classes):
        super().__init__()
        self.classes = classes
        self.hidden = nn.Linear(5, 16)
        self.head = nn.Linear(16, classes)
        self.spare_head = nn.Linear(16, 2)

    def forward(self, x):
        return self.head(F.relu(self.hidden(x)))


def make_loader(size, batch_size):
    points = torch.randn(size, 5)
    return DataLoader(TensorDataset(points, points[:, :3].argmax(1)), batch_size=batch_size)


def train(model, loader, optimizer, scheduler, device):
    model.train()
    correct = 0
    for points, labels in loader:
        points, labels = points.to(device), labels.to(device)
        logits = model(points)
        F.cross_entropy(logits.view(-1, model.classes), labels).backward()
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
        correct += (logits.argmax(1) == labels).sum().item()
    return correct / len(loader.dataset)


@torch.no_grad()
def evaluate(model, loader, device="cuda"):
    model.eval()
    correct = total = 0
    for points, labels in loader:
        points, labels = points.to(device), labels.to(device)
        logits = model(points)
        correct += (logits.argmax(1) == labels).sum().item()
        total += labels.size(0)
    return correct, total


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--batch-size", type=int, default=int(os.environ["BATCH_SIZE"]))
    parser.add_argument("--device", default="cuda")
    args = parser.parse_args()
    torch.manual_seed(1)
    device = torch.device(args.device)

    train_loader = make_loader(96, args.batch_size)
    test_loader = make_loader(37, args.batch_size)
    model = Classifier(3).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    steps = 3 * len(train_loader)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.5, total_steps=steps)

    best = -1
    for epoch in range(3):
        accuracy = train(model, train_loader, optimizer, scheduler, device)
        correct, total = evaluate(model, test_loader, device)
        print(f"epoch {epoch}: train {accuracy:.3f}, test {correct}/{total}")
        if correct > best:
            best = correct
            torch.save(model.state_dict(), "weights.pt")

    model.load_state_dict(torch.load("weights.pt"))
    print("best:", evaluate(model, test_loader, device))


if __name__ == "__main__":
    main()
