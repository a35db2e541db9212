from scoring import score
from torch import nn

score(nn.Embedding(8, 8).cuda(), [1, 2])
