import torch
from transformers import Trainer


class WeightedTrainer(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False):
        labels = inputs.pop("labels")
        logits = model(**inputs).get("logits")
        criterion = torch.nn.CrossEntropyLoss(weight=torch.tensor([1.0, 2.0])).to(
            logits.device
        )
        return criterion(logits.view(-1, 2), labels.view(-1))
