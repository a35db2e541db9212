import numpy as np
import torch


def halve(values):
    is_np = isinstance(values, np.ndarray)
    if is_np:
        values = torch.from_numpy(values)
    result = torch.floor(values / 2)
    return result.numpy() if is_np else result


halve(torch.ones(3).cuda())
