import sys

import torch


def blend(value=0.5):
    table = torch.arange(3.0)
    return table + value


step = blend
if len(sys.argv) > 1:
    print(step(torch.ones(3).cuda()))
print(step(2))
