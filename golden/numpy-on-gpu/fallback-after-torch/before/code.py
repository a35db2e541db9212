import numpy as np
import torch


def shifted_log(least):
    try:
        return torch.log(least - 0.5)
    except TypeError:
        return np.log(least - 0.5)


shifted_log(torch.ones(2).cuda())
