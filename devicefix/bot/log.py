"""Everything that the bot prints passes through here, and loses its secrets on the way."""

from __future__ import annotations

import sys

_SHORTEST_SECRET = 8  # No real token is shorter, and hiding a placeholder would garble a diff.


def printable(text: str) -> str:
    """Spell out control characters, so that text from a repository stays on its one line."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class Log:
    def __init__(self) -> None:
        self._secrets: set[str] = set()

    def hide(self, secret: str) -> None:
        if len(secret) >= _SHORTEST_SECRET:
            self._secrets.add(secret)

    def redact(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "***")
        return text

    def say(self, message: str) -> None:
        """Write one line to stderr."""
        print(printable(self.redact(message)), file=sys.stderr, flush=True)

    def say_traceback(self) -> None:
        import traceback

        for line in traceback.format_exc().splitlines():
            self.say(line)

    def show(self, output: str | bytes) -> None:
        """Write to stdout. Bytes, such as a diff of a latin-1 file, stay as they are."""
        text = output if isinstance(output, str) else output.decode(errors="surrogateescape")
        sys.stdout.buffer.write(self.redact(text).encode(errors="surrogateescape"))
        sys.stdout.buffer.flush()
