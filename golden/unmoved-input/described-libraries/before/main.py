import torch
import torchmetrics
from transformers import AutoModel, BitsAndBytesConfig, Trainer


def after_training(name):
    trainer = Trainer(model=AutoModel.from_pretrained(name))
    return trainer.model(torch.ones(1, 4, dtype=torch.long))


def quantised(name):
    settings = BitsAndBytesConfig(load_in_4bit=True)
    model = AutoModel.from_pretrained(name, quantization_config=settings)
    return model(torch.ones(1, 4, dtype=torch.long))


def scored(x: torch.Tensor):
    metric = torchmetrics.Accuracy(task="binary").cuda()
    metric.update(x.cuda(), torch.ones(4))
