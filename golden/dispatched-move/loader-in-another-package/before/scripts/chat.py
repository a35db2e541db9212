import app

tokenizer, model = app.load("base", "adapter", device_map="auto")
model.cuda()
batch = tokenizer("Hello", return_tensors="pt").to("cuda")
print(model.generate(**batch))
