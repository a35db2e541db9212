import app

tokenizer, model = app.load("base", "adapter", device_map="auto")
batch = tokenizer("Hello", return_tensors="pt").to(
    model.get_input_embeddings().weight.device
)
print(model.generate(**batch))
