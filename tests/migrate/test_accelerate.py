"""The edits of `--to accelerate`, shape by shape. Nothing is run here."""

import textwrap

import pytest

PARTS = {
    "imports": "",
    "device": 'device = "cuda"',
    "data": "loader = DataLoader(Points(), batch_size=8)",
    "model": "model = Net().to(device)",
    "optimizer": "optimizer = torch.optim.SGD(model.parameters(), lr=0.1)",
    "before": "",
    "batches": "loader",
    "loss": "loss = criterion(model(x.to(device)), y.to(device))",
    "step": "",
    "after": "",
    "end": "",
}
TEMPLATE = """\
import os
import time

import torch
from library import Net, Points, criterion
from torch import nn
from torch.utils.data import DataLoader
{imports}

{device}
{data}
{model}
{optimizer}
for epoch in range(2):
    {before}
    for x, y in {batches}:
        {loss}
        loss.backward()
        optimizer.step()
        {step}
    {after}
{end}
"""
INDENTS = {"before": 4, "loss": 8, "step": 8, "after": 4}
HELD_OUT = PARTS["data"] + "\nheld_out = DataLoader(Points(), batch_size=8{})"
EVALUATION = """
    correct = 0
    for x, y in held_out:
        x, y = x.to(device), y.to(device)
        out = model(x)
        {}
    print(correct / {})
"""
COUNT = "correct += (out.argmax(1) == y).sum().item()"


def script(**parts):
    def indented(name, code):
        code = textwrap.dedent(code).strip("\n")
        return code.replace("\n", "\n" + " " * INDENTS.get(name, 0))

    return TEMPLATE.format(**{k: indented(k, code) for k, code in {**PARTS, **parts}.items()})


def squeezed(text):
    return "".join(text.split()).replace(",)", ")")


@pytest.fixture
def port(root, devicefix):
    def run(**parts):
        (root / "train.py").write_text(script(**parts))
        result = devicefix("migrate", "--to", "accelerate")
        return (root / "train.py").read_text(), result

    return run


REWRITES = {
    "a flag for the CPU": (
        {"device": 'device = "cpu" if args.no_cuda else "cuda:1"'},
        "accelerator = Accelerator(cpu=args.no_cuda) device = accelerator.device",
    ),
    "a chain of backends": (
        {
            "device": """
                if torch.cuda.is_available():
                    device = torch.device("cuda")
                elif torch.backends.mps.is_available():
                    device = torch.device("mps")
                else:
                    device = torch.device("cpu")
            """
        },
        "accelerator = Accelerator() device = accelerator.device loader",
    ),
    "a helper that picks the device": (
        {"device": 'def pick():\n    return torch.device("cuda")\ndevice = pick()'},
        "device = accelerator.device",
    ),
    "a device used as text": (
        {"end": 'print(device == "cuda", device.upper())'},
        'print(device.type == "cuda", str(device).upper())',
    ),
    "a GPU as a context": (
        {"end": "with torch.cuda.device(0):\n    pass"},
        "torch.cuda.device(accelerator.device.index)",
    ),
    "a taken name": (
        {"device": 'accelerator = "gpu"\ndevice = "cuda"'},
        "hf_accelerator.backward(loss)",
    ),
    "two names for the model": (
        {"model": "model = Net().to(device)\nnet = model"},
        "= accelerator.prepare(model, optimizer, loader) net = model",
    ),
    "a loader that is measured first": (
        {"model": "steps = len(loader)\nmodel = Net().to(device)"},
        "loader = accelerator.prepare(loader) steps = len(loader)",
    ),
    "loaders in a dict": (
        {"data": 'data = {"a": DataLoader(Points(), 8)}', "batches": 'data["a"]'},
        '{"a": accelerator.prepare(DataLoader(Points(), 8))}',
    ),
    "a progress bar": (
        {"imports": "from tqdm import tqdm", "before": "bar = tqdm(loader)", "batches": "bar"},
        "prepare(model, optimizer, loader)",
    ),
    "the loader's batch size": (
        {"after": "print(loader.batch_size)"},
        "print(loader.total_batch_size)",
    ),
    "a batch read by numpy": ({"step": "print(y.numpy())"}, "y.cpu().numpy()"),
    "a scheduler with attributes of its own": (
        {
            "optimizer": PARTS["optimizer"] + "\nplan = Plan(optimizer)",
            "after": "plan.step()\nprint(plan.last_epoch)",
        },
        "prepare(model, optimizer, loader)",
    ),
    "a model saved inside a dict": (
        {"end": 'torch.save({"model": model}, "all.pt")'},
        'if accelerator.is_main_process: torch.save({"model": accelerator.unwrap_model(model)}',
    ),
    "a whole model read back": (
        {"end": 'torch.save(model, "m.pt")\nbest = torch.load("m.pt")'},
        'wait_for_everyone() best = torch.load("m.pt", map_location=accelerator.device)',
    ),
    "a test before the read": (
        {"end": 'torch.save(1, "m.pt")\nif os.path.exists(best):\n    torch.load(best)'},
        "accelerator.wait_for_everyone() if os.path.exists(best)",
    ),
    "a file named by the clock": (
        {"end": 'path = f"{time.time()}.pt"\ntorch.save(1, path)\ntorch.load(path)'},
        "torch.load(broadcast_object_list([path])[0])",
    ),
    "a forward pass for a file": (
        {"end": 'torch.save(model(x), "out.pt")'},
        'torch.save(accelerator.unwrap_model(model)(x), "out.pt")',
    ),
    "a copy of the model": (
        {"imports": "import copy", "after": "best = copy.deepcopy(model)"},
        "copy.deepcopy(accelerator.unwrap_model(model))",
    ),
    "a time limit": (
        {"step": "if time.time() > deadline:\n    break"},
        "if any(gather_object([bool(time.time() > deadline)])):",
    ),
    "patience that runs out": (
        {"after": "if loss > best:\n    bad += 1\nif bad > 3:\n    break"},
        "if any(gather_object([bool(bad > 3)])):",
    ),
    "a total over the samples": (
        {"before": "total = 0", "step": "total += loss.item()", "after": "total / len(points)"}
        | {"data": "points = Points()\nloader = DataLoader(points, 8)"},
        "total = sum(gather_object([total])) total /",
    ),
    "a count divided by the loader's length": (
        {"before": "n = 0", "step": "n += y.sum().item()", "after": "n / (len(loader) * 8)"},
        "n = sum(gather_object([n])) / accelerator.num_processes",
    ),
    "a total that is spelled out": (
        {"before": "total = 0", "step": "total = total + loss.item()", "after": "print(total)"},
        "total = sum(gather_object([total])) / accelerator.num_processes",
    ),
    "a schedule over the whole dataset": (
        {
            "optimizer": PARTS["optimizer"] + "\nplan = Plan(optimizer, len(loader.dataset) // 8)",
            "step": "plan.step()",
        },
        "accelerator = Accelerator() device",
    ),
    "loaders made in a loop over the splits": (
        {
            "data": """
                data = {}
                for split in ["train", "test"]:
                    if split == "train":
                        data[split] = DataLoader(Points(), 8)
                    else:
                        data[split] = DataLoader(Points(), 9)
            """,
            "batches": 'data["train"]',
        },
        "prepare(DataLoader(Points(), 8)) else: data[split] = DataLoader(Points(), 9)",
    ),
    "a total that is a tensor": (
        {"before": "total = 0", "step": "total += loss.detach()", "after": "print(total)"},
        'total = accelerator.reduce(total, "mean")',
    ),
    "a random split without a seed": (
        {"data": "part, _ = torch.utils.data.random_split(Points(), [1, 1])\n" + PARTS["data"]},
        "set_seed(broadcast_object_list([torch.seed() % 2**32])[0])",
    ),
    "a plain evaluation": (
        {"data": HELD_OUT.format(""), "end": EVALUATION.format(COUNT, "len(held_out.dataset)")},
        "out, y = accelerator.gather_for_metrics((out, y))",
    ),
    "a script that never used a GPU": (
        {"device": "", "model": "model = Net()", "loss": "loss = model(x)", "end": "model(z)"},
        "Accelerator(cpu=True)",
    ),
}


@pytest.mark.parametrize(("parts", "expected"), REWRITES.values(), ids=list(REWRITES))
def test_rewrites(port, parts, expected):
    text, result = port(**parts)
    assert result.exit_code == 0, result.output
    assert squeezed(expected) in squeezed(text), text


LEFT_ALONE = {
    "a decision that only prints": ({"step": "if loss > 1:\n    print(loss)"}, "gather_object"),
    "a decision on the step's number": ({"step": "if epoch > 1:\n    break"}, "gather_object"),
    "a private folder": (
        {"imports": "import tempfile", "end": "torch.save(1, tempfile.mkdtemp())"},
        "is_main_process",
    ),
    "a read of another file": (
        {"end": 'torch.save(1, "m.pt")\nopen("notes.txt").read()'},
        "wait_for_everyone",
    ),
    "seeded data": ({"data": "torch.manual_seed(0)\ntorch.rand(2)\n" + PARTS["data"]}, "set_seed"),
    "a ratio with one part that cannot be combined": (
        {"before": "a = n = 0", "step": "a += score(y)\nn += len(y)", "after": "print(a / n)"},
        "gather_object",
    ),
    "an evaluation that also gets other batches": (
        {
            "data": HELD_OUT.format(""),
            "end": "def test(held_out):"
            + EVALUATION.format(COUNT, "9")
            + "test(held_out)\ntest([])",
        },
        "gather_for_metrics",
    ),
    "a cast": ({"end": "x.to(torch.float16)"}, "x.to(accelerator"),
}
LEFT_ALONE |= {
    f"an evaluation {name}": (
        {"data": HELD_OUT.format(option), "end": EVALUATION.format(line, divisor)},
        "held_out = accelerator",
    )
    for name, (option, line, divisor) in {
        "with a collator": (", collate_fn=pad", COUNT, "9"),
        "that drops the last batch": (", drop_last=True", COUNT, "9"),
        "that stops early": ("", f"{COUNT}; break", "9"),
        "that counts by batch size": ("", COUNT, "(len(held_out) * 8)"),
        "of flattened outputs": ("", "correct += criterion(out.view(-1, 4), y.view(-1))", "9"),
        "of an output with fields": ("", "correct += (out.logits == y).sum()", "9"),
    }.items()
}


@pytest.mark.parametrize(("parts", "absent"), LEFT_ALONE.values(), ids=list(LEFT_ALONE))
def test_what_needs_no_edit_gets_none(port, parts, absent):
    text, result = port(**parts)
    assert result.exit_code == 0, result.output
    assert "accelerator.backward(loss)" in text
    assert absent not in text


REFUSALS = {
    "batches cut by hand": ({"batches": "zip(xs.split(8), ys.split(8))"}, "`DataLoader`"),
    "a bypassed forward": ({"loss": "loss = model.loss(x, y)"}, "call of the model itself"),
    "no optimizer": ({"optimizer": "optimizer = Rule()"}, "no optimizer"),
    "a loose parameter": (
        {
            "optimizer": "scale = nn.Parameter(torch.ones(1))\n"
            "optimizer = torch.optim.SGD([scale, *model.parameters()])"
        },
        "not part of a model",
    ),
    "L-BFGS": ({"optimizer": "optimizer = torch.optim.LBFGS(model.parameters())"}, "L-BFGS"),
    "DDP": ({"model": "model = nn.parallel.DistributedDataParallel(Net())"}, "by itself"),
    "a device_map": (
        {"model": 'model = Net.from_pretrained("n", device_map="auto")'},
        "whole copy",
    ),
    "unfreezing": (
        {"after": "for p in model.parameters():\n    p.requires_grad = True"},
        "frozen or unfrozen",
    ),
    "a new layer": ({"after": "model.head = nn.Linear(2, 2)"}, "layer is replaced"),
    "a rate set from the loss": (
        {"step": 'optimizer.param_groups[0]["lr"] = loss.item()'},
        "drift apart",
    ),
    "a model kept in a dict": (
        {
            "model": 'nets = {"a": Net()}',
            "optimizer": 'optimizer = torch.optim.SGD(nets["a"].parameters())',
            "loss": 'loss = nets["a"](x)',
        },
        "no place was found",
    ),
    "a GAN": (
        {
            "optimizer": PARTS["optimizer"]
            + "\ncritic = Net()\nsecond = torch.optim.SGD(critic.parameters())",
            "loss": "loss = critic(model(x))",
            "step": "critic(y).backward()\nsecond.step()",
        },
        "several optimizers",
    ),
    "a generator without a seed": (
        {"imports": "import numpy as np", "device": "rng = np.random.default_rng()"},
        "without a seed",
    ),
}


@pytest.mark.parametrize(("parts", "reason"), REFUSALS.values(), ids=list(REFUSALS))
def test_refusals_leave_the_script_untouched(port, parts, reason):
    text, result = port(**parts)
    assert text == script(**parts)
    assert result.exit_code == 1
    assert squeezed(reason) in squeezed(result.stdout)


CHECKLIST = {
    "GradScaler": {"device": 'device = "cuda"\nscaler = torch.amp.GradScaler()'},
    "per process": {"data": PARTS["data"]},
    "learning rate": {"optimizer": PARTS["optimizer"]},
    "Every process logs": {"after": "print(loss)"},
    "opens this log": {"imports": "import wandb", "after": "wandb.init()"},
    "counts steps": {
        "optimizer": PARTS["optimizer"] + "\nplan = Plan(optimizer, 1000)",
        "step": "plan.step()",
    },
    "own process's share": {"after": "print(meter.mean)", "step": "meter.update(loss)"},
}


@pytest.mark.parametrize(("words", "parts"), CHECKLIST.items(), ids=list(CHECKLIST))
def test_the_checklist_points_at_the_ported_line(port, words, parts):
    text, result = port(**parts)
    (item,) = [i for i in " ".join(result.stdout.split()).split("[ ] ") if words in i]
    line = text.splitlines()[int(item.split(":")[1]) - 1].strip()
    last_given = list(parts.values())[-1].splitlines()[-1]
    assert line in (last_given, "for x, y in loader:")


def test_a_function_that_a_library_calls_keeps_its_signature(write, root, devicefix):
    write(
        {
            "train.py": """
                import click
                import torch
                from library import Net, Points


                @click.command()
                def show():
                    print(torch.ones(1).cuda())


                @click.command()
                def run(device):
                    model = Net().to(device)
                    optimizer = torch.optim.SGD(model.parameters())
                    for x in torch.utils.data.DataLoader(Points()):
                        model(x.to(device)).backward()
                        optimizer.step()


                click.Group(commands=[show, run])()
            """
        }
    )
    assert devicefix("migrate", "--to", "accelerate").exit_code == 0
    text = (root / "train.py").read_text()
    assert "def run(device):" in text
    assert "model(x.to(accelerator.device))" in text
    assert "accelerator.prepare(torch.utils.data.DataLoader(Points()))" in text


def test_a_refused_script_does_not_hold_back_another(root, devicefix):
    refused = script(batches="zip(xs, ys)")
    (root / "good.py").write_text(script())
    (root / "bad.py").write_text(refused)
    assert devicefix("migrate", "--to", "accelerate").exit_code == 1
    assert "accelerator.backward" in (root / "good.py").read_text()
    assert (root / "bad.py").read_text() == refused
