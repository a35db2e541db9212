import sys

import torch
from torch import nn

scores, labels = torch.ones(2, 3), torch.tensor([0, 1])
weight = torch.ones(3)
growing = nn.CrossEntropyLoss(weight=weight)
shared = nn.CrossEntropyLoss(weight=torch.ones(3))
weight.mul_(2)
if len(sys.argv) > 1:
    output = scores.cuda()
    print(
        growing.to(output.device)(output, labels.cuda()),
        shared.to(output.device)(scores.cuda(), labels.cuda()),
    )
print(shared(scores, labels))
