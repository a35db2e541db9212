import torch
from settings import BATCH_SIZE
from torch import nn
from torch.utils.data import DataLoader, TensorDataset, random_split


def build_model():
    return nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2))


def make_loaders():
    points = torch.randn(75, 4)
    train, held_out = random_split(TensorDataset(points, (points.sum(1) > 0).long()), [48, 27])
    return DataLoader(train, BATCH_SIZE), DataLoader(held_out, 5)
