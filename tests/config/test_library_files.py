"""A project's own library files."""

import pytest

from devicefix.config.settings import load_settings
from devicefix.model.findings import UsageError

FUNCTION = 'packages = ["kit"]\n[[functions]]\nnames = ["plot"]\n'
CLASS = 'packages = ["kit"]\n[[classes]]\nnames = ["Net"]\n'


def settings_with(root, text, name="kit.toml"):
    (root / "devicefix.toml").write_text(f'libraries = ["{name}"]\n')
    (root / "kit.toml").write_text(text)
    return load_settings(root)


def test_the_contents_reach_the_options_that_key_the_cache(tmp_path):
    before = settings_with(tmp_path, FUNCTION).analysis_options
    after = settings_with(tmp_path, FUNCTION + 'host = ["*"]').analysis_options
    assert after.libraries[0].functions[0].host == ("*",)
    assert repr(before) != repr(after)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file has no 'packages'"),
        ("packages = [", "is not valid TOML"),
        ('packages = ["kit"]\nfunctions = 3', "'functions' of the file must be a list of tables"),
        (FUNCTION + "hots = []", "function 1 has the unknown key 'hots'"),
        (FUNCTION + 'host = "x"', "'host' of function 1 must be a list of names"),
        (FUNCTION + 'host = ["(a+)+"]', "'host' of function 1 must be a list of names"),
        (FUNCTION + 'returns = "gpu"', "'returns' of function 1 must be one of array"),
        (FUNCTION + 'runs = "yes"', "'runs' of function 1 must be true or false"),
        (CLASS + 'kind = "model"', "'kind' of class 1 must be one of object"),
        (CLASS + "attributes = { net = 1 }", "'attributes' of class 1 must be a table"),
        (CLASS + "[[classes.methods]]\nruns = true", "method 1 of class 1 has no 'names'"),
    ],
)
def test_a_wrong_file_is_named_with_its_cause(tmp_path, text, cause):
    with pytest.raises(UsageError) as error:
        settings_with(tmp_path, text)
    assert "kit.toml: " in str(error.value)
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent.toml", "cannot be read"),
        ("../kit.toml", "must be a .toml file in the project"),
        ("kit.py", "must be a .toml file in the project"),
    ],
)
def test_only_a_file_of_the_project_is_read(tmp_path, name, cause):
    with pytest.raises(UsageError, match=cause):
        settings_with(tmp_path, FUNCTION, name)
