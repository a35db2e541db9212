import torch


def plot_scores(scores):
    shifted = scores + torch.arange(3)
    return shifted.sum(), scores.numpy()
