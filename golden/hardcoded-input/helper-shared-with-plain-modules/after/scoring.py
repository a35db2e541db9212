import torch


def score(model, ids):
    return model(torch.tensor([ids]).to(next(model.parameters()).device))
