from transformers import PreTrainedModel

from rotary import Rotary


class Model(PreTrainedModel):
    def __init__(self, config):
        super().__init__(config)
        self.rotary = Rotary()

    def forward(self, x):
        return self.rotary(x)
