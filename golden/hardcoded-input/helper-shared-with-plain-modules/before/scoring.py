import torch


def score(model, ids):
    return model(torch.tensor([ids]).cuda())
