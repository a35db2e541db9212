import torch
import torch.nn as nn

torch.manual_seed(0)
model = nn.Linear(2, 2).cuda()
y = torch.ones(3).long().cuda()
p = model(torch.ones(3, 2).cuda()).argmax(1).cpu()
print((p == y).sum().item())
