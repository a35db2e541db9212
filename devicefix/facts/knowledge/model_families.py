"""Where `get_input_embeddings().weight.device` is wrong in transformers.

`python -m tools.embedding_lookup` builds every family of the Auto classes and checks this file.
"""

from __future__ import annotations

import re

# The lookup raises for these.
WITHOUT_EMBEDDING = frozenset("canine musicgen musicgen_melody perceiver".split())

# A tower for images or sound comes first in these, so offload may leave the embedding on `meta`.
WITH_LATE_EMBEDDING = frozenset(
    "audioflamingo3 blt cpmant gemma3 gemma3n glmasr got_ocr2 granite_speech granite_speech_plus "
    "modernvbert moss_transcribe_diarize musicflamingo nemo_speechlm omniasr qwen2_audio qwen3_5 "
    "qwen3_asr qwen4 ultravbert vibevoice_asr voxtral voxtral_realtime".split()
)

# The heads of models that take text. Whisper's causal model is its decoder, and takes ids too.
TEXT_HEADS = re.compile(
    r"CausalLM|LMHead|MaskedLM|Seq2SeqLM|(Sequence|Token)Classification|ForQuestionAnswering"
    r"|MultipleChoice|^(M?T5|M?Bart|Pegasus|Marian|Bert|Roberta|GPT|Llama|Mistral|OPT|Bloom)[A-Z2]"
)
# Checkpoints with code of their own are outside the Auto classes; their names tell their inputs.
OTHER_INPUTS = re.compile(
    r"(?i:llava|vision|visual|blip|clip|image|pixel|video|audio|speech|whisper|wav2vec|hubert"
    r"|idefics|fuyu|ocr|florence)|[Vv][Ll]([A-Z-]|$)|Git[A-Z]"
)

_EXCEPTIONS = re.compile(
    "|".join(
        "(?<![a-z])" + "[-_. ]?".join(re.findall(r"[a-z]+|\d", family))
        for family in sorted(WITHOUT_EMBEDDING | WITH_LATE_EMBEDDING)
    )
)


def names_an_exception(word: str) -> bool:
    """Whether a class or a checkpoint, such as `google/gemma-3-4b`, names such a family."""
    return _EXCEPTIONS.search(word.lower()) is not None
