"""Types into `devicefix server`, as an editor would."""

from __future__ import annotations

import ast
import json
import os
import subprocess
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import psutil

from .timing import BenchmarkError


class Editor:
    """It declares no capability, so diagnostics are pushed to it."""

    def __init__(self, program: str, folder: Path, cache: Path) -> None:
        self._folder = folder
        self._server = subprocess.Popen(
            [program, "server"],
            cwd=folder,
            env={**os.environ, "DEVICEFIX_CACHE_DIR": str(cache)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._process = psutil.Process(self._server.pid)
        self._request("initialize", {"capabilities": {}, "rootUri": folder.as_uri()})
        self._send("initialized", {})

    @property
    def megabytes(self) -> float:
        return self._process.memory_info().rss / 10**6

    def close(self) -> None:
        self._request("shutdown", None)
        self._send("exit", None)
        self._server.communicate()

    def edit_at_random(self, files: int, edits_in_each: int) -> Iterator[float]:
        """Add statements to functions, and give the server's CPU time until each is answered."""
        rng = Random(0)
        paths = sorted(self._folder.rglob("*.py"))
        rng.shuffle(paths)
        for path in islice(filter(_statements, paths), files):
            lines = path.read_text(encoding="utf-8").split("\n")
            document = {"uri": path.as_uri()}
            opened = {**document, "languageId": "python", "version": 0, "text": "\n".join(lines)}
            self._send("textDocument/didOpen", {"textDocument": opened})
            self._finish(document)
            statements = _statements(path)
            for version in range(1, edits_in_each + 1):
                line, column = rng.choice(statements)
                lines[line - 1] = f"{' ' * column}edited = {version}\n{lines[line - 1]}"
                yield self._time_change({**document, "version": version}, "\n".join(lines))
                self._finish(document)
            self._send("textDocument/didClose", {"textDocument": document})

    def _time_change(self, document: dict[str, Any], text: str) -> float:
        start = sum(self._process.cpu_times()[:2])
        change = {"textDocument": document, "contentChanges": [{"text": text}]}
        self._send("textDocument/didChange", change)
        while True:
            answer = self._receive().get("params", {})
            if document.items() <= answer.items():
                if any("not checked" in each["message"] for each in answer["diagnostics"]):
                    raise BenchmarkError(f"the server could not check {document['uri']}")
                return sum(self._process.cpu_times()[:2]) - start

    def _finish(self, document: dict[str, Any]) -> None:
        """A pull is answered only when the files that depend on this one are done too."""
        self._request("textDocument/diagnostic", {"textDocument": document})

    def _request(self, method: str, params: object) -> None:
        self._send(method, params, id=method)
        while (answer := self._receive()).get("id") != method:
            pass
        if "error" in answer:
            raise BenchmarkError(f"{method} failed: {answer['error']}")

    def _send(self, method: str, params: object, **more: object) -> None:
        assert self._server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._server.stdin.flush()

    def _receive(self) -> dict[str, Any]:
        assert self._server.stdout
        headers = dict(line.split(b":", 1) for line in iter(self._read_header, b""))
        if not headers:
            raise BenchmarkError("the server has ended")
        message = json.loads(self._server.stdout.read(int(headers[b"Content-Length"])))
        if message.get("method") == "window/showMessage":
            raise BenchmarkError(message["params"]["message"])
        return message

    def _read_header(self) -> bytes:
        assert self._server.stdout
        return self._server.stdout.readline().strip()


def _statements(path: Path) -> list[tuple[int, int]]:
    """The line and column of each `return` that has its line to itself."""
    text = path.read_text(encoding="utf-8")
    lines = text.split("\n")
    returns = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Return))
    places = ((node.lineno, node.col_offset) for node in returns)
    return [(line, column) for line, column in places if lines[line - 1][:column] == " " * column]
