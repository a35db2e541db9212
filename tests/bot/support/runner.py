"""Runs the real command, in this process or in one of its own, always against loopback."""

import os
import subprocess
import sys

from click.testing import CliRunner

from devicefix.cli import main

from .server import TOKEN


class Bot:
    def __init__(self, api_url):
        assert api_url.startswith("http://127.0.0.1:")
        self._arguments = ["bot", "--api-url", api_url, "--jobs", "1"]
        self.environment = {"GITHUB_TOKEN": TOKEN}

    def __call__(self, *arguments, status=0, **environment):
        """Without arguments, serve acme/app."""
        arguments = [*self._arguments, *map(str, arguments or ["acme/app"])]
        result = CliRunner().invoke(main, arguments, env=self.environment | environment)
        assert result.exit_code == status, result.output
        assert TOKEN not in result.output
        return result

    def start(self):
        """A run on acme/app that leads its own process group."""
        return subprocess.Popen(
            [sys.executable, "-m", "devicefix", *self._arguments, "acme/app"],
            env=os.environ | self.environment,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
