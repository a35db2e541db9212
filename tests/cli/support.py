import json
import sys
from pathlib import Path

from ..bot.support.tools import git, npm_file

__all__ = ["git", "npm_file"]

REPOSITORY = Path(__file__).parents[2]
EXAMPLES = REPOSITORY / "examples"
DEMO_RULES = str(Path(__file__).with_name("demo_rules.py"))
DEVICEFIX = (sys.executable, "-m", "devicefix")

PLAIN = "import lib\nx = lib.plain(1)\n"
PLAIN_FIXED = "import lib\nx = lib.plain(1, ok=True)\n"
MIXED = "import lib\nlib.plain()\nlib.risky()\nlib.hopeless()\n"


def places(result):
    """The rule, path and line of each finding in a JSON report."""
    return [(row["rule"], row["path"], row["line"]) for row in json.loads(result.stdout)]


def notebook(*sources):
    blank = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
    cells = [{**blank, "source": source.splitlines(keepends=True)} for source in sources]
    document = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(document, indent=1) + "\n"
