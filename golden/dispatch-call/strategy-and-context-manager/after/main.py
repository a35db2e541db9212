import torch
from accelerate import dispatch_model, infer_auto_device_map
from torch import nn

torch.manual_seed(0)
net = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 1))
placed = dispatch_model(
    net,
    device_map=infer_auto_device_map(
        net, no_split_module_classes=list(getattr(net, "_no_split_modules", None) or [])
    ),
)
# One batch is enough.
output = placed(torch.ones(2, device=next(net.parameters()).device))
print(f"{output.item():.2f}")
