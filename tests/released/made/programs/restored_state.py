import torch
import torch.nn as nn

torch.manual_seed(0)
protos = torch.randn(3, 2)
torch.save({"protos": protos, "step": 3}, "a.pt")
model = nn.Linear(2, 2).cuda()
ck = torch.load("a.pt", map_location="cpu")
scores = model(torch.ones(4, 2).cuda()) @ ck["protos"].T
print(scores.shape)
