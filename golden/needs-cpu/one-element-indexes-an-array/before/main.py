import numpy as np
import torch


def quota_of_first(labels: torch.Tensor, position):
    quotas = np.zeros(4)
    label = labels[position]
    return quotas[label]
