"""Builds every family of transformers' text Auto classes on `meta`, and tries the embedding lookup.

Run `python -m tools.embedding_lookup` after a release of transformers. It exits with 1 if
`facts/knowledge/model_families.py` lacks a family for which the lookup can be wrong.
"""

from __future__ import annotations

import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal

import torch
import transformers
from transformers.models.auto import modeling_auto

from devicefix.facts.knowledge.model_families import WITH_LATE_EMBEDDING, WITHOUT_EMBEDDING

Verdict = Literal["first", "late", "raises", "not built"]
_TASKS = (
    "CAUSAL_LM SEQ_TO_SEQ_CAUSAL_LM MASKED_LM SEQUENCE_CLASSIFICATION TOKEN_CLASSIFICATION "
    "QUESTION_ANSWERING MULTIPLE_CHOICE"
).split()
_MOST_PARAMETERS_AHEAD = 5  # a small head or a table of positions, which no map parts from it


def classes() -> Iterator[tuple[str, str]]:
    """Each family, with the name of its class for one task."""
    for task in _TASKS:
        for family, names in getattr(modeling_auto, f"MODEL_FOR_{task}_MAPPING_NAMES").items():
            yield family, names if isinstance(names, str) else names[0]


def verdict(name: str) -> Verdict:
    try:
        cls = getattr(transformers, name)
        with torch.device("meta"):
            model: Any = cls(cls.config_class())
    except Exception:  # some default configurations are incomplete, or need another package
        return "not built"
    try:
        weight = model.get_input_embeddings().weight
    except (AttributeError, NotImplementedError):
        return "raises"
    position = next(at for at, each in enumerate(model.parameters()) if each is weight)
    return "late" if position > _MOST_PARAMETERS_AHEAD else "first"


def main() -> int:
    warnings.simplefilter("ignore")
    families: dict[Verdict, set[str]] = defaultdict(set)
    for family, name in classes():
        families[verdict(name)].add(family)
    for found, names in families.items():
        print(f"{found}: {len(names)}", *([] if found == "first" else sorted(names)))
    missing = (families["raises"] - WITHOUT_EMBEDDING) | (families["late"] - WITH_LATE_EMBEDDING)
    print("not listed:", *sorted(missing) or ["none"])
    return int(bool(missing))


if __name__ == "__main__":
    sys.exit(main())
