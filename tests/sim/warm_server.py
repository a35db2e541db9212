"""Imports torch and transformers once, then runs each requested program in a fork of itself.

A request is a line of JSON on stdin. The answers are the child's process id, then its status.
"""

import atexit
import contextlib
import gc
import importlib
import json
import os
import runpy
import sys
import tempfile
import threading

from devicefix.sim import startup
from devicefix.sim.machine import Machine, Session

PRELOADED = [
    "pytest",
    "torch",
    "torch._dynamo",
    "accelerate",
    "transformers.models.auto.modeling_auto",
    "transformers.models.llama.modeling_llama",
    "transformers.pipelines",
    "transformers.trainer",
    "peft",
]


def forget_hardware():
    """Libraries remember what they saw of the GPUs while they were imported."""
    for name, module in list(sys.modules.items()):
        if name in ("transformers.utils.import_utils", "accelerate.utils.imports"):
            for value in vars(module).values():
                if hasattr(value, "cache_clear") and "cuda" in value.__name__:
                    value.cache_clear()


def run_program(arguments):
    if arguments[0] == "-m":
        sys.argv, sys.path[0] = arguments[1:], os.getcwd()
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv, sys.path[0] = arguments, os.path.dirname(os.path.abspath(arguments[0]))
        runpy.run_path(os.path.abspath(arguments[0]), run_name="__main__")


def become(request):
    os.setsid()
    os.chdir(request["cwd"])
    os.environ.update(request["env"])
    tempfile.tempdir = None
    for descriptor, path in enumerate([os.devnull, request["stdout"], request["stderr"]]):
        os.dup2(os.open(path, os.O_RDWR), descriptor)
    atexit._clear()
    startup.start_from_environment()
    forget_hardware()
    status = 0
    try:
        run_program(request["arguments"])
    except SystemExit as request_to_exit:
        code = request_to_exit.code
        status = code if isinstance(code, int) else int(code is not None)
    except BaseException:
        sys.excepthook(*sys.exc_info())
        status = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    return status


def serve():
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    gc.disable()
    startup.start(Session(Machine(), os.getcwd(), os.devnull))
    for name in PRELOADED:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    gc.freeze()
    gc.enable()
    for line in sys.stdin:
        child = os.fork()
        if child == 0:
            status = 70
            try:
                status = become(json.loads(line))
            finally:
                os._exit(status)
        print(child, file=answers)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=answers)


if __name__ == "__main__":
    serve()
    os._exit(0)
