import torch
from torch.utils.data import DataLoader


def collate(rows):
    return torch.tensor(rows, device="cuda")


for batch in DataLoader([1, 2], batch_size=2, collate_fn=collate, pin_memory=True):
    print(batch.tolist())
