def prepare(model):
    model.to("cuda")
    model.eval()
