import accelerate
from transformers import AutoModel

model = AutoModel.from_pretrained("name")
model = accelerate.dispatch_model(
    model,
    accelerate.infer_auto_device_map(
        model, no_split_module_classes=list(model._no_split_modules or [])
    ),
)
