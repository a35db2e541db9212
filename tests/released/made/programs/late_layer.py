import torch
import torch.nn as nn

torch.manual_seed(0)
model = nn.Linear(2, 2)
x = torch.ones(3, 2).cuda()
print(model(x).shape)
