import os

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--update-golden",
        action="store_true",
        help="rewrite the after/ trees under golden/ and the generated docs/rules.md",
    )


@pytest.fixture(autouse=True, scope="session")
def isolated_environment(tmp_path_factory):
    """Keep the tests away from the user's cache, git configuration and colour settings."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEVICEFIX_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        for name in ("NO_COLOR", "FORCE_COLOR", "GITHUB_STEP_SUMMARY", "GITHUB_WORKSPACE"):
            patch.delenv(name, raising=False)
        yield
