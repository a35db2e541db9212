"""Fetches the corpora and the other tools with pip, once."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

OTHER_LIBRARIES = {
    "accelerate": "1.1.1",
    "diffusers": "0.31.0",
    "gpytorch": "1.13",
    "kornia": "0.7.4",
    "mmengine": "0.10.5",
    "monai": "1.4.0",
    "pytorch-lightning": "2.4.0",
    "speechbrain": "1.0.2",
    "timm": "1.0.11",
    "torch-geometric": "2.6.1",
}
RELEASES = {
    "transformers": "4.46.3",
    "peft": "0.13.2",
    "torchmetrics": "1.6.0",
    "sympy": "1.13.3",
    **OTHER_LIBRARIES,
}
TOOLS = {"ruff": "0.17.8", "torchfix": "0.7.0"}


def corpus(name: str, downloads: Path) -> Path:
    """A folder with the Python files of the release's wheel."""
    tree = downloads / f"{name}-{RELEASES[name]}"
    if not tree.is_dir():
        downloads.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=downloads) as scratch:
            wanted = ["--no-deps", "--only-binary", ":all:", f"{name}=={RELEASES[name]}"]
            _pip(Path(sys.executable), "download", "--dest", scratch, *wanted)
            staged = Path(scratch, "tree")
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                wheel.extractall(staged, [n for n in wheel.namelist() if n.endswith(".py")])
            staged.rename(tree)
    return tree


def tool(name: str, downloads: Path) -> str:
    """The tool's executable. It has its own environment, as TorchFix pins an old LibCST."""
    home = downloads / f"{name}-{TOOLS[name]}-{sys.implementation.cache_tag}"
    executable = home / "bin" / name
    if not executable.exists():
        shutil.rmtree(home, ignore_errors=True)
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        _pip(home / "bin" / "python", "install", f"{name}=={TOOLS[name]}")
    return str(executable)


def install_checkout(scratch: Path) -> Path:
    """The `bin` folder of a plain install. An editable one would slow down Python's own start."""
    checkout, sources, home = Path(__file__).parents[2], scratch / "sources", scratch / "venv"
    for name in "devicefix", "codemods":
        shutil.copytree(checkout / name, sources / name)
    for name in "pyproject.toml", "README.md":
        shutil.copy(checkout / name, sources)
    subprocess.run([sys.executable, "-m", "venv", home], check=True)
    _pip(home / "bin" / "python", "install", str(sources))
    return home / "bin"


def _pip(python: Path, *arguments: str) -> None:
    command = [str(python), "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments]
    subprocess.run(command, check=True, stdout=sys.stderr)
