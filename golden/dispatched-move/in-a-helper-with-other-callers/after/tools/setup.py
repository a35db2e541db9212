def prepare(model):
    if getattr(model, "hf_device_map", None) is None:
        model.to("cuda")
    model.eval()
