"""An encoder and a decoder with an optimizer each, trained by steps on an endless loader."""

import os

import torch
from torch import nn
from torch.utils.data import DataLoader


def endless(loader):
    while True:
        yield from loader


def main(device):
    torch.manual_seed(6)
    batches = endless(DataLoader(torch.randn(32, 6), batch_size=int(os.environ["BATCH_SIZE"])))
    encoder, decoder = nn.Linear(6, 3).to(device), nn.Linear(3, 6).to(device)
    encoder_optimizer = torch.optim.SGD(encoder.parameters(), lr=0.2)
    decoder_optimizer = torch.optim.SGD(decoder.parameters(), lr=0.1)
    step = 0
    while step < 7:
        points = next(batches).to(device)
        loss = (decoder(encoder(points)) - points).pow(2).mean()
        if not torch.isfinite(loss):
            continue
        encoder_optimizer.zero_grad()
        decoder_optimizer.zero_grad()
        loss.backward()
        encoder_optimizer.step()
        decoder_optimizer.step()
        step += 1
    print(f"decoder: {decoder.weight.norm():.3f}")
    torch.save(encoder.state_dict(), "weights.pt")


main(0)
