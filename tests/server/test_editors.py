"""The set-up lines of the manual, in a real editor, and the VS Code extension."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import devicefix

REPOSITORY = Path(__file__).parents[2]
SESSION = """
vim.cmd.edit("generate.py")
local function factories()
  return vim.tbl_filter(function(d) return d.code == "tensor-factory" end, vim.diagnostic.get(0))
end
assert(vim.wait(120000, function() return #factories() == 1 end), "no finding appeared")
local found = factories()[1]
vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.lsp.buf.code_action({ apply = true, filter = function(a) return a.isPreferred end })
assert(vim.wait(120000, function() return #factories() == 0 end), "the finding stayed")
vim.cmd.write()
"""


def tool(name):
    if not shutil.which(name) and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    return name


def test_in_neovim_a_finding_appears_is_fixed_and_goes(tmp_path):
    manual = (REPOSITORY / "docs" / "editors.md").read_text(encoding="utf-8")
    set_up = re.search(r"```lua\n(.*?)```", manual, re.DOTALL)[1]
    (tmp_path / "session.lua").write_text(set_up + SESSION)
    (tmp_path / "pyproject.toml").touch()
    shutil.copy(REPOSITORY / "examples" / "generate.py", tmp_path)
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("STATE", "DATA", "CONFIG")}
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    done = subprocess.run(
        [tool("nvim"), "--clean", "--headless", "-l", "session.lua"],
        cwd=tmp_path,
        env={**os.environ, **homes, "PATH": path},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert "dtype=torch.bool, device=input_ids.device)" in (tmp_path / "generate.py").read_text()


@pytest.mark.skipif(not os.environ.get("CI"), reason="downloads the packing tools")
def test_the_extension_packs(tmp_path):
    folder = tmp_path / "extension"
    shutil.copytree(
        REPOSITORY / "editors" / "vscode", folder, ignore=shutil.ignore_patterns("node_modules")
    )
    for words in ("install", "--no-audit", "--no-fund"), ("run", "package"):
        subprocess.run(["npm", *words], cwd=folder, check=True, timeout=600)
    with zipfile.ZipFile(folder / "devicefix.vsix") as package:
        manifest = json.loads(package.read("extension/package.json"))
        assert b"textDocument/didOpen" in package.read(f"extension/{manifest['main'][2:]}")
    assert manifest["version"] == devicefix.__version__
