"""Saves tiny random models, and a tokenizer for them, into the current folder."""

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

WORDS = "<pad> </s> <unk> the a cat dog sat ran on under mat roof good bad film".split()

words = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, "<unk>"))
words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
tokenizer = transformers.PreTrainedTokenizerFast(
    tokenizer_object=words,
    pad_token="<pad>",
    eos_token="</s>",
    model_input_names=["input_ids", "attention_mask"],
)
text = {"vocab_size": len(WORDS), "pad_token_id": 0}
stack = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 6,
    "num_attention_heads": 2,
    "initializer_range": 0.3,
}
t5 = {"d_model": 32, "d_ff": 32, "d_kv": 8, "num_heads": 2, "num_layers": 3}

torch.manual_seed(0)
for name, model in {
    "llama": transformers.LlamaForCausalLM(transformers.LlamaConfig(**text, **stack)),
    "bert": transformers.BertForSequenceClassification(
        transformers.BertConfig(**text, **stack, max_position_embeddings=16)
    ),
    "t5": transformers.T5ForConditionalGeneration(
        transformers.T5Config(**text, **t5, decoder_start_token_id=0)
    ),
    "vit": transformers.ViTForImageClassification(
        transformers.ViTConfig(**stack, image_size=8, patch_size=4, num_labels=5)
    ),
}.items():
    model.save_pretrained(name)
    tokenizer.save_pretrained(name)
