"""An old-style script: `.cuda()`, `DataParallel` and `.module`."""

import os

import torch
from torch import nn
from torch.nn.utils import clip_grad_value_
from torch.utils.data import DataLoader, TensorDataset

torch.cuda.set_device(0)
torch.manual_seed(5)
images = torch.randn(32, 1, 6, 6)
data = TensorDataset(images, (images.mean((1, 2, 3)) > 0).long())
train_loader = DataLoader(data, batch_size=int(os.environ["BATCH_SIZE"]))
test_loader = DataLoader(data, batch_size=5)

net = nn.Sequential(nn.Conv2d(1, 2, 3), nn.ReLU(), nn.Flatten(), nn.Linear(32, 2))
net = nn.DataParallel(net).cuda()
criterion = nn.CrossEntropyLoss().cuda()
optimizer = torch.optim.SGD(net.parameters(), lr=0.3)


def train():
    for inputs, labels in train_loader:
        optimizer.zero_grad()
        criterion(net(inputs.cuda()), labels.cuda(non_blocking=True)).backward()
        clip_grad_value_(net.parameters(), 0.2)
        optimizer.step()


def test():
    correct = 0
    with torch.no_grad():
        for inputs, labels in test_loader:
            correct += (net(inputs.cuda()).argmax(1) == labels.cuda()).sum().item()
    print(f"{correct} of {len(test_loader.dataset)}")


for _ in range(3):
    train()
    test()
if not os.path.isdir("checkpoints"):
    os.mkdir("checkpoints")
torch.save(net.module.state_dict(), "weights.pt")
