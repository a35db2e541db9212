import pytest

from devicefix.config.settings import Settings, load_settings
from devicefix.model.findings import UsageError

EVERY_KEY = """
select = ["a", "b"]
ignore = ["b"]
exclude = ["vendor/"]
per-file-ignores = { "tests/" = ["a"] }
unsafe-fixes = true
loaders = ["app.models.load"]
baseline = "ci/accepted.json"
"""
CONFIGURED = Settings(
    select=("a", "b"),
    ignore=("b",),
    exclude=("vendor/",),
    per_file_ignores=(("tests/", ("a",)),),
    unsafe_fixes=True,
    loaders=("app.models.load",),
    baseline="ci/accepted.json",
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", f"[tool.devicefix]{EVERY_KEY}"),
        ("devicefix.toml", EVERY_KEY),
        ("devicefix.toml", f"[tool.devicefix]{EVERY_KEY}"),
        ("devicefix.toml", "\ufeff" + EVERY_KEY.replace("\n", "\r\n")),
    ],
    ids=["pyproject", "own file", "own file with the header", "BOM and CRLF"],
)
def test_every_key_is_read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert load_settings(tmp_path) == CONFIGURED


@pytest.mark.parametrize(
    "text", [None, "[tool.ruff]", "broken [", '[project]\ndependencies = ["devicefix"]']
)
def test_a_pyproject_that_does_not_configure_us_gives_the_defaults(tmp_path, text):
    if text is not None:
        (tmp_path / "pyproject.toml").write_text(text)
    assert load_settings(tmp_path) == Settings()


def test_own_file_wins_over_pyproject(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.devicefix]\nignore = ["a"]')
    (tmp_path / "devicefix.toml").write_text('select = ["b"]')
    assert load_settings(tmp_path) == Settings(select=("b",))


def test_overrides_replace_or_add(tmp_path):
    (tmp_path / "devicefix.toml").write_text(EVERY_KEY)
    settings = load_settings(
        tmp_path, select=None, ignore=("c",), exclude=("old/",), unsafe_fixes=False, baseline=""
    )
    assert settings == CONFIGURED._replace(
        ignore=("b", "c"), exclude=("vendor/", "old/"), unsafe_fixes=False, baseline=None
    )


def test_selecting_a_rule_overrides_the_configured_ignore(tmp_path):
    (tmp_path / "devicefix.toml").write_text(EVERY_KEY)
    assert not load_settings(tmp_path).selects("b")
    assert load_settings(tmp_path, select=("b",)).selects("b")
    assert not load_settings(tmp_path, select=("b",), ignore=("b",)).selects("b")


@pytest.mark.parametrize(
    ("pattern", "path", "ignored"),
    [
        ("tests/", "tests/unit/test_a.py", True),
        ("tests/*", "tests/unit/test_a.py", True),
        ("./tests", "tests/test_a.py", True),
        ("test_*.py", "pkg/test_a.py", True),
        ("/tests", "pkg/tests/test_a.py", False),
        ("tests/", "contests/a.py", False),
    ],
)
def test_per_file_ignores(pattern, path, ignored):
    settings = Settings(per_file_ignores=((pattern, ("a",)),))
    assert settings.ignores_in(path, "a") is ignored
    assert not settings.ignores_in(path, "b")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"selct = []", "unknown key 'selct'. Did you mean 'select'?"),
        (b"unsafe_fixes = true", "Did you mean 'unsafe-fixes'?"),
        (b"zzz = 1", "Choose from: baseline, exclude"),
        (b'select = "a"', "'select' must be a list of strings, not 'a'"),
        (b"select = []", "at least one rule"),
        (b"ignore = [1]", "'ignore' must be a list of strings"),
        (b'unsafe-fixes = "yes"', "true or false"),
        (b'loaders = ["app/models.py:load"]', "dotted names"),
        (b'per-file-ignores = { "a.py" = "x" }', "a table of lists"),
        (b"baseline = true", "the path of a file"),
        (b'plugins = ["rules.py"]', "--plugin FILE"),
        (b"select = [", "is not valid TOML"),
        (b"tool = 1", "must be a table"),
        ("select = []".encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, data, message):
    (tmp_path / "devicefix.toml").write_bytes(data)
    with pytest.raises(UsageError, match=r"devicefix\.toml: ") as caught:
        load_settings(tmp_path)
    assert message in str(caught.value)
