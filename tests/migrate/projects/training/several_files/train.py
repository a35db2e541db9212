"""The loop, the data and the settings live in other files, which `report.py` uses too."""

import engine
import settings
import torch
from parts import build_model, make_loaders


def main():
    torch.manual_seed(3)
    train_loader, held_out = make_loaders()
    model = build_model().to(settings.DEVICE)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
    for epoch in range(2):
        engine.run_epoch(model, train_loader, optimizer)
        print(f"epoch {epoch}: held-out loss {engine.run_epoch(model, held_out):.3f}")
    engine.save(model, "weights.pt")


if __name__ == "__main__":
    main()
