"""Imports torch and transformers once, then runs each requested script in forks of itself.

A request is a line of JSON that lists the processes to run side by side; the answer lists their
exit statuses. A process simulates GPUs if its environment asks for that.
"""

import atexit
import gc
import json
import os
import random
import runpy
import signal
import sys
import traceback

import accelerate.big_modeling
import numpy
import torch._dynamo
import transformers
import transformers.pipelines

from devicefix.sim import startup

PATIENCE = 120
MODELS = ["LlamaForCausalLM", "T5ForConditionalGeneration", "ViTModel", "BertModel", "AutoModel"]


def report_placement(attach):
    """Tell on stderr where a dispatched model's parts run, and whether any is offloaded."""

    def reporting(module, **options):
        if not options.get("module_name"):
            devices = sorted({str(device) for device in options["execution_device"].values()})
            offloaded = any(options["offload"].values())
            print("placement:", json.dumps([devices, offloaded]), file=sys.stderr)
        return attach(module, **options)

    return reporting


def forget_hardware():
    for name in ("transformers.utils.import_utils", "accelerate.utils.imports"):
        for value in vars(sys.modules[name]).values():
            if hasattr(value, "cache_clear") and "cuda" in value.__name__:
                value.cache_clear()


def run(script, folder, variables, stdout, stderr):
    signal.alarm(PATIENCE)  # ends a process that waits for a partner in vain
    os.chdir(folder)
    os.environ.update(variables)
    for descriptor, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), descriptor)
    sys.argv, sys.path[0] = script, os.path.dirname(os.path.abspath(script[0]))
    atexit._clear()
    # Forks start from one random state, which real launches do not.
    random.seed(), numpy.random.seed(), torch.default_generator.seed()
    try:
        startup.start_from_environment()
        forget_hardware()
        runpy.run_path(script[0], run_name="__main__")
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def fork(process):
    child = os.fork()
    if child == 0:
        status = 70
        try:
            status = run(**process)
        finally:
            os._exit(status)
    return child


def serve():
    for name in MODELS:
        getattr(transformers, name)
    hooks = accelerate.big_modeling.attach_align_device_hook_on_blocks
    accelerate.big_modeling.attach_align_device_hook_on_blocks = report_placement(hooks)
    torch.set_num_threads(1)
    gc.freeze()
    for line in sys.stdin:
        children = [fork(process) for process in json.loads(line)]
        statuses = [os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children]
        print(json.dumps(statuses), flush=True)


if __name__ == "__main__":
    serve()
    os._exit(0)
