import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.prior = torch.distributions.Normal(0, 1)
        self.rnn = nn.GRU(2, 2)

    def forward(self, x):
        x = x + (self.prior.sample(x.shape) * 0).to(x.device)
        x = x + nn.Transformer.generate_square_subsequent_mask(2).to(x.device).exp()
        padded, lengths = pad_packed_sequence(self.rnn(pack_padded_sequence(x, [2, 2]))[0])
        mean = padded.sum(0) / lengths.unsqueeze(1).to(padded.device)
        return torch.autograd.grad(
            mean, padded, grad_outputs=torch.ones(mean.shape, device=mean.device)
        )[0]


print(Net().cuda()(torch.ones(2, 2, 2).cuda()).sum().item())
