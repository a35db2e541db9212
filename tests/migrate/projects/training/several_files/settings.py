import os

BATCH_SIZE = int(os.environ["BATCH_SIZE"])
DEVICE = "cuda:0"
