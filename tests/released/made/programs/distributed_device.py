import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel


def train(local_rank, batch):
    torch.distributed.init_process_group("nccl")
    net = DistributedDataParallel(nn.Linear(2, 1).to("cuda:0"))
    return net(batch.to("cuda:0"))
