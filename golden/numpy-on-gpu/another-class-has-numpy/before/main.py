import sys

import numpy as np
import torch


class Column:
    def numpy(self):
        return np.zeros(3)


out = torch.ones(3).cuda()
out = Column() if len(sys.argv) == 1 else out
print(out.numpy())
