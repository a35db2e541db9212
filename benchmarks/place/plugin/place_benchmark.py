"""A pytest plug-in that runs a fixed share of a suite and stores how each test ended."""

import json
import os
import zlib

_OUTCOMES = {}


def pytest_collection_modifyitems(items):
    share = float(os.environ["BENCHMARK_SHARE"])
    items[:] = [item for item in items if zlib.crc32(item.nodeid.encode()) < share * 2**32]


def pytest_runtest_logreport(report):
    if _OUTCOMES.get(report.nodeid, "passed") == "passed":
        _OUTCOMES[report.nodeid] = report.outcome


def pytest_sessionfinish():
    with open(os.environ["BENCHMARK_OUTCOMES"], "w") as file:
        json.dump(_OUTCOMES, file)
