"""A pool of processes that knows which file each one is at.

The pools of the standard library hang or give up all work when a process dies. Here a death costs
one file.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator, Set
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from types import ModuleType
from typing import Any

from .checker import FileChecker, failed
from .collector import collector_paused
from .records import Record, ScanRequest, Scope


def check_in_workers(
    request: ScanRequest, scope: Scope, batches: list[list[str]], jobs: int, in_full: Set[str]
) -> Generator[tuple[str, Record]]:
    """Yield records as they come. Files are left out only if no worker can be started."""
    workers: dict[Any, _Worker] = {}

    def hire(route: deque[list[str]]) -> None:
        # Limits on processes, and rules that cannot be pickled, raise all manner of errors.
        with suppress(Exception):
            worker = _Worker(request, scope, route, in_full, inherited=list(workers))
            workers[worker.connection] = worker

    # Each worker has its own stretch of the project, and then takes from the end of the longest.
    cuts = [len(batches) * job // jobs for job in range(jobs + 1)]
    routes = [deque(batches[cuts[job] : cuts[job + 1]]) for job in range(jobs)]
    try:
        for route in routes:
            hire(route)
        while workers:
            for connection in wait(list(workers)):
                worker = workers[connection]
                try:
                    record = worker.connection.recv()
                except (EOFError, OSError):
                    ending = workers.pop(connection).stop()
                    if worker.batch:
                        path = worker.batch.popleft()
                        yield path, failed(path, f"the process that analysed it {ending}")
                        if worker.batch:
                            worker.route.appendleft(list(worker.batch))
                        hire(worker.route)
                    continue
                if record is not None:
                    yield worker.batch.popleft(), record
                elif worker.route:
                    worker.assign(worker.route.popleft())
                elif any(routes):
                    worker.assign(max(routes, key=len).pop())
                else:
                    workers.pop(connection).stop()
    finally:
        for worker in workers.values():
            worker.stop()


class _Worker:
    def __init__(
        self,
        request: ScanRequest,
        scope: Scope,
        route: deque[list[str]],
        in_full: Set[str],
        inherited: list[Connection],
    ) -> None:
        self.route, self._in_full = route, in_full
        self.batch: deque[str] = deque()
        method = start_method()
        context: Any = multiprocessing.get_context(method)
        self.connection, far_end = context.Pipe()
        to_close = [*inherited, self.connection] if method == "fork" else []
        self._process = context.Process(
            target=_serve, args=(request, scope, far_end, to_close), daemon=True
        )
        with far_end, _without_user_code(method):
            self._process.start()

    def assign(self, batch: list[str]) -> None:
        self.batch.extend(batch)
        with suppress(OSError):  # A death shows at the next read.
            self.connection.send([(path, path not in self._in_full) for path in batch])

    def stop(self) -> str:
        """End the process, and say how it ended."""
        self._process.kill()
        self._process.join()
        self.connection.close()
        status = self._process.exitcode
        return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"


def start_method() -> str:
    """Fork where that is safe, as a forked worker is ready at once."""
    return "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"


@contextmanager
def _without_user_code(method: str) -> Iterator[None]:
    """A spawned Python runs the caller's script again, and imports from the current folder."""
    if method == "fork":
        yield
        return
    names = {name.removesuffix(".py") for name in os.listdir() if os.path.isfile(_module(name))}
    if not names.isdisjoint(sys.stdlib_module_names):
        raise ImportError("a file in the current folder hides a standard module")
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _module(name: str) -> str:
    return name if name.endswith(".py") else os.path.join(name, "__init__.py")


def _serve(
    request: ScanRequest, scope: Scope, connection: Connection, to_close: list[Connection]
) -> None:
    """Send `None` to ask for a batch, then a record for each of its files."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    for other in to_close:  # Open copies would keep this process waiting for a dead parent.
        other.close()
    with collector_paused(), suppress(EOFError, ConnectionError):
        checker = FileChecker(request, scope, is_alone=False)
        while True:
            connection.send(None)
            for path, may_put_off in connection.recv():
                connection.send(checker.check(path, may_put_off))
