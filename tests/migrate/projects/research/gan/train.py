"""Two optimizers take turns, with a gradient penalty, and the critic is frozen for one of them."""

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader

Tensor = torch.cuda.FloatTensor
generator = nn.Sequential(nn.Linear(2, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, 3)).cuda()
critic = nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Tanh(), nn.Linear(8, 1)).cuda()
optimizers = {
    "generator": torch.optim.Adam(generator.parameters(), lr=0.01),
    "critic": torch.optim.Adam(critic.parameters(), lr=0.01),
}
loader = DataLoader(torch.randn(40, 3), batch_size=8, shuffle=True)

for _epoch in range(2):
    for step, real in enumerate(loader):
        real = real.cuda().requires_grad_()
        fake = generator(Tensor(np.random.normal(size=(len(real), 2))))
        critic.requires_grad_(True)
        critic.zero_grad()
        score = critic(real).mean()
        (slope,) = torch.autograd.grad(score, real, create_graph=True)
        (slope.norm() - score).backward()
        critic(fake.detach()).mean().backward()
        optimizers["critic"].step()
        if step % 2 == 0:
            critic.requires_grad_(False)
            generator.zero_grad()
            (-critic(fake).mean()).backward()
            optimizers["generator"].step()
torch.save(generator.state_dict(), "generator.pt")
