def mean_loss(model, batches):
    return sum(
        model(batch.to(next(model.parameters()).device)).mean().item()
        for batch in batches
    )


def moves_the_model_too(model, batches):
    model.cuda()
    return sum(model(batch.cuda()).mean().item() for batch in batches)
