from diffusers import DiffusionPipeline
from transformers import pipeline

generator = pipeline("text-generation", model="name", device_map="auto", device=0)

painter = DiffusionPipeline.from_pretrained("name")
painter.enable_model_cpu_offload()
painter = painter.to("cuda")
