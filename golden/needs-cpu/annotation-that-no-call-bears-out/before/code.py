import numpy as np
import torch


class Sampler:
    def __init__(self):
        self.rows = np.zeros((9, 2))
        self.starts = np.array([0, 3, 6])

    def sample(self, index: torch.Tensor):
        flat = (index + self.starts[:, None]).flatten()
        return self.rows[flat]
