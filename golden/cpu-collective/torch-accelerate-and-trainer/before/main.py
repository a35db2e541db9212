import torch
import torch.distributed as dist
from transformers import Trainer


def mean_loss(loss: torch.Tensor):
    count = torch.tensor(1.0)
    dist.all_reduce(count)
    return loss / count.item()


def total_length(accelerator, rows):
    return accelerator.gather(torch.tensor([len(rows)])).sum()


class Ranker(Trainer):
    def prediction_step(self, model, inputs, prediction_loss_only, ignore_keys=None):
        logits = model(**inputs).logits
        return None, logits, torch.zeros(logits.shape[0])
