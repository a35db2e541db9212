import torch
import torch.distributed as dist

dist.init_process_group("gloo")
count = torch.ones(1)
dist.all_reduce(count)
