def reply(model, tokenizer, prompt):
    ids = tokenizer(prompt, return_tensors="pt").input_ids.cuda()
    return tokenizer.decode(model.generate(ids, max_new_tokens=3)[0, ids.shape[1] :])
