"""A trainer that builds everything itself, accumulates gradients and stops early."""

import os
from dataclasses import dataclass

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset


@dataclass
class Config:
    batch_size: int
    device: str = "cuda"
    accumulate: int = 2
    good_enough: float = 0.35


class Lines(Dataset):
    def __init__(self):
        self.inputs = torch.linspace(-1, 1, 64 * 3).reshape(3, 64).T

    def __len__(self):
        return len(self.inputs)

    def __getitem__(self, index):
        return {"x": self.inputs[index], "y": self.inputs[index].sum(0, keepdim=True) + 2}


class Trainer:
    def __init__(self, config):
        self.config = config
        self.device = torch.device(config.device)
        self.model = nn.Linear(3, 1).to(self.device)
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=0.1)
        self.scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(
            self.optimizer, patience=0, threshold=0.9
        )
        self.loader = DataLoader(Lines(), batch_size=config.batch_size)

    def step(self, batch):
        batch = {name: tensor.to(self.device) for name, tensor in batch.items()}
        loss = nn.functional.mse_loss(self.model(batch["x"]), batch["y"])
        (loss / self.config.accumulate).backward()
        return loss.item()

    def run_epoch(self):
        losses = []
        for index, batch in enumerate(self.loader, 1):
            losses.append(self.step(batch))
            if index % self.config.accumulate == 0:
                self.optimizer.step()
                self.optimizer.zero_grad()
        return sum(losses) / len(losses)

    def fit(self):
        for epoch in range(20):
            loss = self.run_epoch()
            self.scheduler.step(loss)
            print(f"epoch {epoch}: loss {loss:.3f}")
            if loss < self.config.good_enough:
                break
        with open("weights.pt", "wb") as file:
            torch.save(self.model.state_dict(), file)


if __name__ == "__main__":
    torch.manual_seed(2)
    Trainer(Config(int(os.environ["BATCH_SIZE"]))).fit()
