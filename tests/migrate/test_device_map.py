"""The edits of `--to device-map`. Nothing is run here."""

import textwrap

import pytest

HEADER = """\
import torch
from torch import nn
from transformers import AutoModel, AutoProcessor, AutoTokenizer, pipeline

"""
LOAD = 'model = AutoModel.from_pretrained("name")'
STACK = """
    class Block(nn.Module):
        def forward(self, x):
            return x


    class Stack(nn.Module):
        def __init__(self):
            super().__init__()
            self.blocks = nn.ModuleList([Block() for _ in range(4)])

        def forward(self, x):
            return self.blocks[0](x)


"""


@pytest.fixture
def port(root, devicefix):
    def run(code, *options):
        (root / "main.py").write_text(HEADER + code + "\n")
        result = devicefix("migrate", "--to", "device-map", *options)
        return (root / "main.py").read_text().partition("\n\n")[2].rstrip(), result

    return run


def squeezed(text):
    return "".join(text.split()).replace(",)", ")")


SPLITS = {
    "a move of its own": (f"{LOAD}\nmodel.to(0)", 'from_pretrained("name", device_map="auto")'),
    "a chained move": (f"{LOAD}.cuda().eval()", '("name", device_map="auto").eval()'),
    "a map of one GPU": (LOAD.replace(")", ', device_map="cuda")'), 'device_map="auto")'),
    "an adapter": (
        f'from peft import PeftModel\n{LOAD}\nPeftModel.from_pretrained(model, "a").cuda()',
        'AutoModel.from_pretrained("name", device_map="auto")',
    ),
    "a pipeline that is given the model": (
        f'{LOAD}\npipeline("task", model=model, device=0)',
        'device_map="auto") pipeline("task", model=model)',
    ),
    "a move under an option": (
        f"{LOAD}\nif args.use_gpu:\n    model = model.cuda()",
        '("name", device_map="auto" if args.use_gpu else None)',
    ),
    "a device from the settings": (
        f"{LOAD}.to(config.device)",
        'device_map="auto" if str(config.device) != "cpu" else None)',
    ),
    "a device that is chosen later": (
        f'{LOAD}\ndevice = "cpu" if args.cpu else "cuda"\nmodel.to(device)',
        'device_map="auto" if not args.cpu else None)',
    ),
    "a device that the hardware chooses": (
        f'device = "cuda" if torch.cuda.is_available() else "cpu"\n{LOAD}.to(device)',
        '("name", device_map="auto")',
    ),
    "an option that is read later": (
        f"{LOAD}\nargs = parse()\nif args.gpu:\n    model.cuda()",
        '("name") args = parse() if args.gpu: model = dispatch_model(',
    ),
    "a pipeline under an option": (
        'pipeline("task", model="name", device=0 if args.gpu else -1)',
        'device_map="auto" if args.gpu else "cpu")',
    ),
    "a map from the settings": (
        "device = 'cpu' if args.cpu else 'cuda'\n" + LOAD.replace(")", ", device_map=device)"),
        "device_map='auto' if str(device) != 'cpu' else 'cpu')",
    ),
    "a plain module under an option": (
        textwrap.dedent(STACK) + "model = Stack().to(args.device)",
        'model = Stack() if str(args.device) != "cpu": model = dispatch_model(',
    ),
    "every branch that loads": (
        f"if a:\n    {LOAD}\nelif b:\n    {LOAD.replace('name', 'b')}\nmodel.cuda()",
        '"name", device_map="auto") elif b: model = AutoModel.from_pretrained("b", device_map=',
    ),
    "the branch that has no map yet": (
        f"if half:\n    {LOAD.replace(')', ', device_map=AUTO)')}\nelse:\n    {LOAD}\n".replace(
            "AUTO", '"auto"'
        )
        + "if gpu and not half:\n    model.cuda()",
        'else: model = AutoModel.from_pretrained("name", device_map="auto" if gpu',
    ),
    "a class picked at run time": (
        'loader = getattr(library, name)\nmodel = loader.from_pretrained("name")\nmodel.cuda()',
        'loader.from_pretrained("name", device_map="auto")',
    ),
    "a model built from a config": (
        "model = AutoModel.from_config(config).cuda()",
        "no_split_module_classes=[*model._no_split_modules]",
    ),
    "a plain module": (
        textwrap.dedent(STACK) + "model = Stack()\nmodel.cuda()\nmodel.half()",
        "model = Stack() model.half() model = dispatch_model(model,",
    ),
    "a plain module that is returned": (
        textwrap.dedent(STACK) + "def load():\n    model = Stack()\n    return model.cuda()",
        'preload_module_classes=["Block"]) return model',
    ),
}


@pytest.mark.parametrize(("code", "expected"), SPLITS.values(), ids=list(SPLITS))
def test_splits(port, code, expected):
    text, result = port(code)
    assert result.exit_code == 0, result.output
    assert squeezed(expected) in squeezed(text)
    assert ".cuda()" not in text
    assert "now a requirement" in result.stdout


UNTOUCHED = {
    "a model on the CPU": f'{LOAD}.to("cpu")',
    "a model that is never moved": LOAD,
    "a cast": f"{LOAD}.to(torch.float16)",
    "a tokenizer's batch": 'AutoTokenizer.from_pretrained("name")("text").to("cuda")',
    "a processor's batch": 'AutoProcessor.from_pretrained("name")(images).to("cuda")',
    "a map that is written out": LOAD.replace(")", ', device_map={"a": 0, "b": 1})'),
    "a pipeline on the CPU": 'pipeline("task", model="name", device=-1)',
    "an embedding table": "table = nn.Embedding.from_pretrained(weights).cuda()",
    "a loss": "criterion = nn.CrossEntropyLoss().cuda()",
}


@pytest.mark.parametrize("code", UNTOUCHED.values(), ids=list(UNTOUCHED))
def test_what_is_not_on_one_gpu_stays(port, code):
    text, result = port(code)
    assert (text, result.exit_code, result.stdout) == (code, 0, "")


REFUSED = {
    "DataParallel": (f"{LOAD}.cuda()\nmodel = nn.DataParallel(model)", "a whole copy"),
    "DDP": (f"{LOAD}.to(rank)\nnn.parallel.DistributedDataParallel(model)", "a whole copy"),
    "a map by rank": (LOAD.replace(")", ', device_map={"": local_rank})'), "a whole copy"),
    "tensor parallelism": (LOAD.replace(")", ', tp_plan="auto").cuda()'), "forbids"),
    "a swap to the CPU and back": (
        f"{LOAD}.cuda()\ndef make_room():\n    model.cpu()\n    model.cuda()",
        "pass --unsafe-fixes",
    ),
    "a move that must stay": (
        f"{LOAD}\nmodel.cuda()  # devicefix: ignore[dispatched-move]",
        "would undo",
    ),
}


@pytest.mark.parametrize(("code", "reason"), REFUSED.values(), ids=list(REFUSED))
def test_refusals_leave_the_model_untouched(port, code, reason):
    text, result = port(code)
    assert (text, result.exit_code) == (code, 1)
    assert squeezed(reason) in squeezed(result.stdout)


def test_a_helper_keeps_moving_its_other_models(port):
    text, result = port(f"def place(model):\n    model.cuda()\n{LOAD}\nplace(model)")
    assert result.exit_code == 0
    assert 'device_map="auto"' in text
    assert 'if getattr(model, "hf_device_map", None) is None:' in text


def test_a_model_whose_move_is_not_seen_is_named(port):
    _, result = port(f"{LOAD}\nlookup(model).cuda()")
    assert "[ ] main.py:5: This model was not split" in result.stdout
    assert "Nothing is left" not in result.output


def test_a_class_that_transformers_4_may_reject_is_named(port):
    name = "AutoModelForSequenceClassification"
    _, result = port(f'from transformers import {name}\n{name}.from_pretrained("n").cuda()')
    assert "transformers 4 rejects" in " ".join(result.stdout.split())


def test_a_namesake_of_from_pretrained_gets_no_map(port):
    text, result = port('from old import BertModel\nmodel = BertModel.from_pretrained("n").cuda()')
    assert "device_map" not in text
    assert "stays on one GPU" in result.stdout


def test_a_model_without_visible_blocks_goes_on_the_checklist(port):
    code = "from torchvision.models import resnet18\nmodel = resnet18().cuda()"
    text, result = port(code)
    assert text == code
    assert "[ ] main.py:6: `resnet18` stays on one GPU" in result.stdout


@pytest.mark.parametrize(
    ("given", "code"),
    [
        (["0=10GiB,1=20gb", "cpu=5"], '{0: "10GiB", 1: "20GB", "cpu": 5}'),
        (["{0: '1.5GiB', 'cpu': '2GiB'}"], '{0: "1.5GiB", "cpu": "2GiB"}'),
        (["8GiB"], 'dict.fromkeys(range(torch.cuda.device_count()), "8GiB")'),
    ],
)
def test_limits_pass_through(port, given, code):
    flags = [part for value in given for part in ("--max-memory", value)]
    text, _ = port(f"{LOAD}.cuda()", *flags, "--offload-folder", "C:\\spill")
    assert squeezed(f"max_memory={code}") in squeezed(text)
    assert 'offload_folder="C:\\\\spill"' in text
