import torch
from torch.utils.data import DataLoader


class Trainer:
    def __init__(self, data):
        self.device = torch.device("cuda")
        self.model = torch.nn.Linear(3, 3).to(self.device)
        self.loader = DataLoader(data)

    def run(self):
        for inputs in self.loader:
            self.step(inputs)

    def step(self, inputs):
        for key, item in inputs.items():
            inputs[key] = item.to(self.device)
        return self.model(inputs["image", 0])

    def warm_up(self):
        batch = next(iter(self.loader))
        for key, item in batch.items():
            if isinstance(item, list):
                continue
            batch[key] = item.to(self.device)
        return self.model(batch["image"])
