import torch
from accelerate import dispatch_model
from torch import nn

DEVICE = "cuda:0"

torch.manual_seed(0)
net = nn.Sequential(nn.Linear(4, 8), nn.Linear(8, 3))
dispatch_model(net, {"0": 0, "1": 1})
if torch.cuda.is_available():
    net.to(DEVICE)
print(net(torch.ones(2, 4).to(DEVICE)).argmax(-1).tolist())
