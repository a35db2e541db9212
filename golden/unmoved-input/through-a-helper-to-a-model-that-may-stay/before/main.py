import sys

import torch
from torch import nn


def predict(model, batch):
    return model(batch)


device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = nn.Linear(3, 3)
if len(sys.argv) > 1:
    net.to(device)
x = torch.ones(2, 3)
print(predict(net, x))
