"""Names pick the parts, a layer thaws in mid-training, and a `GradScaler` steps."""

import argparse
import os

import parts
import torch

parser = argparse.ArgumentParser()
parser.add_argument("--model", default="deep")
parser.add_argument("--loader", default="PointLoader")
parser.add_argument("--optimizer", default="SGD")
parser.add_argument("--device", default="cuda:0")
args = parser.parse_args()

torch.manual_seed(6)
loader = getattr(parts, args.loader)(int(os.environ["BATCH_SIZE"]))
model = parts.MODELS[args.model]().to(args.device)
optimizer = getattr(torch.optim, args.optimizer)(model.parameters(), lr=0.1)
scaler = torch.amp.GradScaler(enabled=args.device != "cpu")

for epoch in range(3):
    model.body.requires_grad_(epoch > 0)
    for points, targets in loader:
        loss = (model(points.to(args.device)) - targets.to(args.device)).square().mean()
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        scaler.step(optimizer)
        scaler.update()
print(loader.width, model.head.weight.device.type)
torch.save(model.state_dict(), "weights.pt")
