import accelerate
from transformers import AutoModel

model = accelerate.dispatch_model(AutoModel.from_pretrained("name"), "auto")
