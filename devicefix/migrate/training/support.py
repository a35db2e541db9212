# mypy: ignore-errors
"""The helpers that a port copies into the files that use them. devicefix never imports this.

They keep no state of their own, so copies in several files agree, and in a process that was not
started by a launcher each of them changes nothing. The docstrings are for the port's readers.
"""

import atexit
import copy
import itertools
import os

import torch


def init_distributed():
    """Join the other processes that torchrun started, and take this one's GPU."""
    if "LOCAL_RANK" not in os.environ or torch.distributed.is_initialized():
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        torch.distributed.init_process_group("cpu:gloo,cuda:nccl")
    else:
        torch.distributed.init_process_group("gloo")
    atexit.register(torch.distributed.destroy_process_group)


def num_processes():
    return torch.distributed.get_world_size() if torch.distributed.is_initialized() else 1


def process_index():
    return torch.distributed.get_rank() if torch.distributed.is_initialized() else 0


def is_main_process():
    return process_index() == 0


def wait_for_everyone():
    if num_processes() > 1:
        torch.distributed.barrier()


def main_first(make):
    """Let the main process go ahead, so that the others find its downloads."""
    if not is_main_process():
        wait_for_everyone()
    result = make()
    if is_main_process():
        wait_for_everyone()
    return result


def gather_object(items):
    """The items of every process's list, in one list."""
    if num_processes() == 1:
        return items
    gathered = [None] * num_processes()
    torch.distributed.all_gather_object(gathered, items)
    return [item for part in gathered for item in part]


def from_main(value):
    """The value that the main process has."""
    if torch.is_tensor(value):
        return gather_object([value.detach().cpu()])[0].to(value.device)
    return gather_object([value])[0]


def sum_over_processes(value):
    if torch.is_tensor(value):
        return sum(gather_object([value.detach().cpu()])).to(value.device)
    return sum(gather_object([value]))


def own_device():
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def own_gpu(device):
    """Under a launcher, put this process's GPU in place of a numbered one."""
    if "LOCAL_RANK" not in os.environ:
        return device
    index = int(os.environ["LOCAL_RANK"])
    if str(device).startswith("cuda:"):
        return type(device)(f"cuda:{index}")
    return type(device)(index) if str(device).isdigit() else device


def own_device_ids(device_ids=None):
    """Under a launcher, keep `DataParallel` to this process's GPU."""
    return [int(os.environ["LOCAL_RANK"])] if "LOCAL_RANK" in os.environ else device_ids


def wrap_model(model, **options):
    if num_processes() == 1:
        return model
    return torch.nn.parallel.DistributedDataParallel(model, **options)


def unwrap_model(model):
    is_wrapped = isinstance(model, torch.nn.parallel.DistributedDataParallel)
    return model.module if is_wrapped else model


def average_gradients(trained):
    """Average the gradients of an optimizer's parameters, or of the given ones, over processes."""
    if num_processes() == 1:
        return trained
    groups = getattr(trained, "param_groups", None) or [{"params": trained}]
    parameters = [p for group in groups for p in group["params"]]
    device = "cuda" if torch.distributed.get_backend() == "nccl" else parameters[0].device
    for p in parameters:
        if not hasattr(p, "is_replicated"):  # all start from the main process's weights
            weights = p.detach().to(device, copy=True).contiguous()
            torch.distributed.broadcast(weights, 0)
            p.data.copy_(weights)
            p.is_replicated = True
    counts = torch.tensor([int(p.grad is not None) for p in parameters], device=device)
    torch.distributed.all_reduce(counts)
    used = list(itertools.compress(parameters, counts.tolist()))
    for p in used:
        if p.grad is None:
            p.grad = torch.zeros_like(p)
    if used:
        means = torch.cat([p.grad.detach().reshape(-1).to(device) for p in used]) / num_processes()
        torch.distributed.all_reduce(means)
        for index, mean in enumerate(means.split([p.numel() for p in used])):
            used[index].grad.data.copy_(mean.view_as(used[index]))
    return trained


def share_random_state():
    """Have every process draw what the main one draws, so that all split the data alike."""
    import random

    import numpy

    if num_processes() > 1:
        random.setstate(gather_object([random.getstate()])[0])
        numpy.random.set_state(gather_object([numpy.random.get_state()])[0])
        torch.set_rng_state(gather_object([torch.get_rng_state()])[0])
        if torch.cuda.is_available():
            torch.cuda.set_rng_state(gather_object([torch.cuda.get_rng_state()])[0])


def split_random_state():
    """From here on, each process draws its own batches and noise."""
    import random

    import numpy

    if num_processes() > 1:
        seed = int(torch.randint(2**30, (), device="cpu")) + process_index()
        random.seed(seed)
        numpy.random.seed(seed)
        torch.manual_seed(seed)


def in_same_order(items):
    """Each process hashes strings its own way, and so would order a set of them differently."""
    has_text = num_processes() > 1 and not all(isinstance(item, int) for item in items)
    return sorted(items, key=repr) if has_text else items


def own_draw(draw):
    """Draw once for each process, and keep this one's."""
    return [draw() for _ in range(num_processes())][process_index()]


def in_lockstep(items):
    """End a loop in every process as soon as one of them has run out of items."""
    for item in items:
        if not all(gather_object([True])):
            return
        yield item
    gather_object([False])


class BatchShare(torch.utils.data.DistributedSampler):
    """This process's share of the batches of a batch sampler."""

    epochs = itertools.count()

    def __iter__(self):
        self.set_epoch(next(self.epochs))
        with torch.random.fork_rng(devices=[]):  # every process shuffles alike
            torch.default_generator.manual_seed(self.seed + self.epoch)
            batches = iter(self.dataset)
            first = list(itertools.islice(batches, 1))
        return shard_items(itertools.chain(first, batches))


def shard_loader(loader):
    """A copy of a `DataLoader` that loads only this process's share of the batches."""
    if num_processes() == 1:
        return loader
    loader = copy.copy(loader)
    vars(loader)["batch_sampler"] = BatchShare(loader.batch_sampler, shuffle=False)
    return loader


def shard_items(items):
    """Every N-th item. An incomplete last round is filled up, so all take as many steps."""
    items = iter(items)
    while turn := list(itertools.islice(items, num_processes())):
        yield turn[process_index() % len(turn)]


def shard_in_runs(items):
    """An unbroken run of the items, for a loop that carries a state from one to the next."""
    if num_processes() == 1:
        return items
    items = list(items)
    length = shard_length(items)
    start = min(length * process_index(), len(items) - length)
    return items[start : start + length]


def shard_length(batches):
    """How many of the batches each process gets."""
    return -(-len(batches) // num_processes())


def shard(batches):
    """This process's share of the batches, whatever hands them out."""
    if num_processes() == 1:
        return batches
    if isinstance(batches, torch.utils.data.DataLoader):
        is_stream = isinstance(batches.dataset, torch.utils.data.IterableDataset)
        is_plain = type(batches).__iter__ is torch.utils.data.DataLoader.__iter__ and not is_stream
        if is_plain and isinstance(batches.batch_sampler, torch.utils.data.BatchSampler):
            return shard_loader(batches)
    return shard_items(batches)
