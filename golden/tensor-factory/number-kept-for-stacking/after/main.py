import lightning
import torch


class Model(lightning.LightningModule):
    def training_step(self, batch: torch.Tensor, index):
        if index < 2:
            penalty = torch.tensor(0.0, device=batch.device)
        else:
            penalty = batch.pow(2).mean()
        self.penalties.append(penalty)
        return penalty

    def on_train_epoch_end(self):
        print(torch.stack(self.penalties).mean())
