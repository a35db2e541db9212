"""`devicefix migrate` as a command: advice, output flags and bad input."""

import subprocess

import pytest

TARGETS = {"accelerate": "training/several_files", "device-map": "inference/several_files"}
each_target = pytest.mark.parametrize("target", TARGETS)


def git(*arguments, given=None):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, *arguments]
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def committed(target, sample):
    sample(TARGETS[target])
    git("init")
    git("config", "user.name", "Test")
    git("config", "user.email", "test@example.invalid")
    git("add", ".")
    git("commit", "-m", "Start")


@each_target
def test_advice_names_the_target_and_changes_nothing(target, sample, devicefix, contents):
    sample(TARGETS[target])
    before = contents()
    result = devicefix("migrate")
    assert result.exit_code == 0
    assert result.stdout.startswith(f"`--to {target}` fits")
    assert contents() == before


def test_advice_for_a_project_without_models(write, devicefix):
    write({"main.py": "print(1)"})
    assert devicefix("migrate").stdout.startswith("Neither target fits")


@each_target
@pytest.mark.usefixtures("committed")
@pytest.mark.parametrize("flag", ["--dry-run", "--patch-dir", "--branch"])
def test_every_output_gives_the_same_files(target, flag, root, devicefix, contents):
    original = contents()
    devicefix("migrate", "--to", target)
    in_place = contents()
    git("restore", ".")

    value = {"--dry-run": [], "--patch-dir": ["../patches"], "--branch": ["port"]}[flag]
    result = devicefix("migrate", "--to", target, flag, *value)

    assert contents() == original
    assert result.exit_code == (1 if flag == "--dry-run" else 0)
    assert "Checklist:" in result.output
    if flag == "--dry-run":
        git("apply", given=result.stdout)
    elif flag == "--patch-dir":
        git("am", *sorted(map(str, (root.parent / "patches").iterdir())))
    else:
        git("switch", "port")
    assert contents() == in_place


@pytest.mark.parametrize("target", ["device-map"])
@pytest.mark.usefixtures("committed")
def test_no_commit_has_both_the_map_and_the_move(target, devicefix):
    devicefix("migrate", "--to", target, "--branch", "port")
    first = git("rev-list", "--reverse", "HEAD..port").split()[0]
    assert 'device_map="auto"' in git("show", f"{first}:app/loading.py")
    assert ".cuda()" not in git("show", f"{first}:main.py")


@pytest.mark.parametrize(
    ("target", "path"), [("accelerate", "train.py"), ("device-map", "app/loading.py")]
)
def test_a_port_that_needs_other_files_is_refused(target, path, sample, root, devicefix, contents):
    sample(TARGETS[target])
    (root / "pyproject.toml").touch()
    before = contents()
    result = devicefix("migrate", "--to", target, path)
    assert (result.exit_code, contents()) == (1, before)
    assert "outside the" in " ".join(result.stdout.split())


@each_target
def test_a_broken_file_is_reported_and_the_rest_ported(target, sample, write, devicefix, contents):
    sample(TARGETS[target])
    write({"broken.py": "import torch\ndef ("})
    before = contents()
    result = devicefix("migrate", "--to", target)
    assert result.exit_code == 2
    assert "broken.py" in result.stderr
    assert contents() != before


def test_a_script_that_imports_a_broken_file_is_refused(sample, root, devicefix, contents):
    sample(TARGETS["accelerate"])
    (root / "settings.py").write_text("def (")
    before = contents()
    result = devicefix("migrate", "--to", "accelerate")
    assert (result.exit_code, contents()) == (2, before)
    assert "train.py was not ported" in result.stdout


def test_line_ends_are_kept(sample, root, devicefix):
    sample("training/functions")
    script = root / "train.py"
    script.write_bytes(script.read_bytes().replace(b"\n", b"\r\n"))
    devicefix("migrate", "--to", "accelerate")
    assert b"accelerator.prepare" in script.read_bytes()
    assert b"\n" not in script.read_bytes().replace(b"\r\n", b"")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--to", "accelerate", "--max-memory", "1GB"], "need --to device-map"),
        (["--to", "device-map", "--max-memory", "plenty"], "'plenty' is not a limit"),
        (["--to", "device-map", "--offload-folder", ""], "name of a folder"),
        (["--branch", "port"], "need --to"),
        (["--to", "tpu"], "'tpu' is not one of"),
    ],
)
@pytest.mark.usefixtures("root")
def test_wrong_usage(devicefix, arguments, words):
    result = devicefix("migrate", *arguments)
    assert result.exit_code == 2
    assert words in result.stderr
