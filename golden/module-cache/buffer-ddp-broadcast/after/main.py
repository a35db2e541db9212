import multiprocessing
import os
import tempfile

import torch
import torch.nn.functional as F
from torch import nn
from torch import distributed


class Net(nn.Module):
    def __init__(self, rank):
        super().__init__()
        self.labels = torch.arange(2) + 2 * rank  # each process has its own
        self.linear = nn.Linear(3, 4)

    def forward(self, x):
        return F.cross_entropy(self.linear(x), self.labels.to(x.device))


def work(rank, folder):
    store = distributed.FileStore(os.path.join(folder, "store"), 2)
    distributed.init_process_group("gloo", store=store, rank=rank, world_size=2)
    torch.manual_seed(0)
    net = nn.parallel.DistributedDataParallel(Net(rank))
    loss = net(torch.ones(2, 3))
    if rank == 1:
        print(round(loss.item(), 3), flush=True)
    distributed.barrier()


with tempfile.TemporaryDirectory() as folder:
    other = multiprocessing.get_context("fork").Process(target=work, args=(0, folder))
    other.start()
    work(1, folder)
    other.join()
