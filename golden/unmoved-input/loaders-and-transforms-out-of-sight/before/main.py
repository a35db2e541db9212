import corpus
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader
from torchvision import transforms

model = nn.Linear(4, 2).cuda()
for x, y in DataLoader(corpus.Rows()):
    F.cross_entropy(model(x.cuda()), y)

prepare = transforms.Compose([transforms.Resize(4), transforms.ToTensor()])
model(prepare(corpus.picture()))


def train(net, loader, device):
    for x, y in loader:
        F.cross_entropy(net(x.to(device)), y).backward()


def train_prepared(net, loader, accelerator):
    for x, y in loader:
        F.cross_entropy(net(x.to(accelerator.device)), y).backward()
