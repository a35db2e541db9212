"""Small made-up data sets, in the formats and places that the scripts read."""

from __future__ import annotations

import random
import struct
from pathlib import Path

_WORDS = "the a cat dog bird saw ate chased likes and".split()


def mnist(folder: Path, count: int) -> None:
    raw = folder / "MNIST/raw"
    raw.mkdir(parents=True)
    draw = random.Random(0)
    for split in ("train", "t10k"):
        images = struct.pack(">4i", 2051, count, 28, 28) + draw.randbytes(count * 28 * 28)
        labels = struct.pack(">2i", 2049, count) + bytes(index % 10 for index in range(count))
        (raw / f"{split}-images-idx3-ubyte").write_bytes(images)
        (raw / f"{split}-labels-idx1-ubyte").write_bytes(labels)


def text(path: Path, lines: int) -> None:
    draw = random.Random(path.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(" ".join(draw.choices(_WORDS, k=5)) + "\n" for _ in range(lines)))


def corpus(folder: Path, lines: int) -> None:
    for split in ("train", "valid", "test"):
        text(folder / f"{split}.txt", lines)


def images(folder: Path, count: int) -> None:
    from PIL import Image

    folder.mkdir(parents=True, exist_ok=True)
    draw = random.Random(0)
    for index in range(count):
        Image.frombytes("RGB", (32, 32), draw.randbytes(32 * 32 * 3)).save(folder / f"{index}.png")


def folder(path: Path, _: int) -> None:
    path.mkdir(parents=True, exist_ok=True)
