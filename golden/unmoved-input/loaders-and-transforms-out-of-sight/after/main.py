import corpus
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader
from torchvision import transforms

model = nn.Linear(4, 2).cuda()
for x, y in DataLoader(corpus.Rows()):
    F.cross_entropy(model(x.cuda()), y.to(next(model.parameters()).device))

prepare = transforms.Compose([transforms.Resize(4), transforms.ToTensor()])
model(prepare(corpus.picture()).to(next(model.parameters()).device))


def train(net, loader, device):
    for x, y in loader:
        output = net(x.to(device))
        F.cross_entropy(output, y.to(output.device)).backward()


def train_prepared(net, loader, accelerator):
    for x, y in loader:
        F.cross_entropy(net(x.to(accelerator.device)), y).backward()
