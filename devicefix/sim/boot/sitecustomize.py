"""Arms the simulator when Python starts, then runs the `sitecustomize` that this one hides."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

_HERE = os.path.dirname(os.path.abspath(__file__))


def _load(name: str, folders: list[str]) -> None:
    spec = PathFinder.find_spec(name, folders)
    if spec is not None and spec.loader is not None:
        module = sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(module)


def _boot() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
    _load("sitecustomize", sys.path)
    # By location: the program's interpreter need not have devicefix installed.
    _load("devicefix", [os.path.normpath(os.path.join(_HERE, "..", "..", ".."))])
    from devicefix.sim.startup import start_from_environment

    start_from_environment()


if __name__ == "sitecustomize":
    _boot()
