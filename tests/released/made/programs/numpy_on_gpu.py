import numpy as np
import torch

scores = torch.eye(2).cuda()
losses = [row.sum() for row in scores]
print(np.mean(losses), np.argmax(scores, axis=1).tolist())
