"""`devicefix bot`: the flags, and the choice between its three jobs."""

from __future__ import annotations

import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from ..bot.errors import BotError
from ..bot.log import Log
from ..model.findings import UsageError
from .console import CLEAN, FAILED, FINDINGS
from .options import shared_options, trace_option

if TYPE_CHECKING:
    from ..bot.forge import Forge
    from ..bot.session import Session

_ACCOUNT = r"[A-Za-z0-9][\w.-]*"
_BAD_IN_BRANCH = r"^$|^-|[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|//|(^|/)[./]|\.lock(/|$)|[./]$"
_BRANCH = "devicefix/fixes"
_MAX_NEW = 5


def _repository(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    if value is not None and not re.fullmatch(rf"{_ACCOUNT}/(?!\.+$)[\w.-]+", value, re.A):
        raise click.BadParameter("write it as OWNER/REPO, not as a URL or a path.")
    return value


def _account(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    if value is not None and not re.fullmatch(_ACCOUNT, value, re.A):
        raise click.BadParameter("give only the name of the organisation or user.")
    return value


def _branch(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    if value is not None and re.search(_BAD_IN_BRANCH, value):
        raise click.BadParameter(f"{value!r} is not a valid name for a branch.")
    return value


def _shard(
    _context: click.Context, _option: click.Parameter, value: str | None
) -> tuple[int, int] | None:
    if value is None:
        return None
    match = re.fullmatch("([0-9]+)/([0-9]+)", value)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("write it as I/N, with I from 1 to N.")
    return int(match[1]), int(match[2])


def _api_url(_context: click.Context, _option: click.Parameter, value: str) -> str:
    try:
        url = urlsplit(value)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid or "@" in value:
        raise click.BadParameter("write it as https://HOST/api/v3, with no user or password.")
    return value.rstrip("/")


@click.command("bot")
@click.argument("repository", metavar="[OWNER/REPO]", required=False, callback=_repository)
@click.option(
    "--review",
    metavar="N",
    type=click.IntRange(min=1),
    help="Comment on pull request N with suggestions, instead of opening one.",
)
@click.option(
    "--org", metavar="NAME", callback=_account, help="Serve every repository of this account."
)
@click.option("--shard", metavar="I/N", callback=_shard, help="With --org: serve part I of N.")
@click.option(
    "--max-new",
    metavar="N",
    type=click.IntRange(min=0),
    help=f"With --org: open at most N pull requests. Default: {_MAX_NEW}.",
)
@click.option("--fork", is_flag=True, help="Offer the fixes from a fork of the token's user.")
@trace_option
@click.option("--dry-run", is_flag=True, help="Change nothing; print the text and the diff.")
@click.option(
    "--base", metavar="NAME", callback=_branch, help="Fix this branch, not the default one."
)
@click.option(
    "--branch",
    metavar="NAME",
    callback=_branch,
    help=f"The bot's branch. Default: {_BRANCH}, or {_BRANCH}-BASE with --base.",
)
@click.option(
    "--checkout",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Download only what this checkout lacks. It is not changed.",
)
@click.option(
    "--api-url",
    metavar="URL",
    envvar="GITHUB_API_URL",
    default="https://api.github.com",
    callback=_api_url,
    show_envvar=True,
    help="The API of a GitHub Enterprise host.",
)
@click.option(
    "--app-id",
    metavar="ID",
    envvar="DEVICEFIX_APP_ID",
    show_envvar=True,
    help="Act as this GitHub App.",
)
@click.option(
    "--app-key-file",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The App's private key. Default: the text of DEVICEFIX_APP_KEY.",
)
@shared_options
def command(
    repository: str | None,
    review: int | None,
    org: str | None,
    shard: tuple[int, int] | None,
    max_new: int | None,
    fork: bool,
    trace: Path | None,
    dry_run: bool,
    base: str | None,
    branch: str | None,
    checkout: Path | None,
    api_url: str,
    app_id: str | None,
    app_key_file: Path | None,
    **overrides: Any,
) -> None:
    """Keep a pull request of fixes open on GitHub, or review one.

    The token comes from GITHUB_TOKEN or GH_TOKEN.
    """
    target = repository or org
    if target is None or (repository and org):
        raise click.UsageError("Name either one repository, as OWNER/REPO, or --org NAME.")
    if org and (review or checkout or fork or trace):
        raise click.UsageError(
            "--review, --checkout, --fork and --trace are for one repository, not for --org."
        )
    if fork and app_id:
        raise click.UsageError(
            "--fork needs a user's token, as an App has no account to fork into."
        )
    if not org and (shard or max_new is not None):
        raise click.UsageError("--shard and --max-new need --org.")
    if review and (base or branch or fork):
        raise click.UsageError(
            "--review pushes nothing, so it takes no --base, --branch or --fork."
        )
    if find_spec("github") is None:
        raise UsageError("The bot needs PyGithub. Install devicefix with its `bot` extra.")
    from ..bot.session import Session
    from ..config.settings import Settings
    from ..plugins.registry import require_known_rules

    require_known_rules(Settings(overrides["select"] or (), overrides["ignore"] or ()))
    branch = branch or (f"{_BRANCH}-{base}" if base else _BRANCH)
    log = Log()
    try:
        forge = _sign_in(api_url, target, app_id, app_key_file, log)
        session = Session(forge, log, branch, base, dry_run, checkout, overrides, trace, fork)
        if org:
            sys.exit(_serve_account(session, org, shard, _MAX_NEW if max_new is None else max_new))
        sys.exit(_serve_repository(session, target, review))
    except BotError as error:
        log.say(f"{target}: error: {error}")
    except (UsageError, OSError):
        raise
    except Exception:
        log.say_traceback()  # not left to the caller, which does not know the secrets
        log.say("devicefix crashed. This is a bug; please report it with the text above.")
    sys.exit(FAILED)


def _sign_in(api_url: str, target: str, app_id: str | None, key: Path | None, log: Log) -> Forge:
    from ..bot.auth import AppKey, FixedToken, Installation
    from ..bot.forge import Forge
    from ..bot.transport import Transport

    private_key = key.read_text(errors="replace") if key else os.environ.get("DEVICEFIX_APP_KEY")
    if app_id and private_key:
        as_app = Transport(api_url, AppKey(app_id, private_key, log), log)
        return Forge(Transport(api_url, Installation(as_app, target, log), log))
    if app_id or private_key:
        raise UsageError("An App needs both --app-id and --app-key-file (or DEVICEFIX_APP_KEY).")
    token = os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN")
    if not token:
        raise UsageError("Set GITHUB_TOKEN, or act as a GitHub App with --app-id and its key.")
    return Forge(Transport(api_url, FixedToken(token, log), log))


def _serve_account(
    session: Session, account: str, shard: tuple[int, int] | None, max_new: int
) -> int:
    from ..bot.organisation import Shard, keep_up_all

    tally = keep_up_all(session, account, Shard(*shard or ()), max_new)
    if tally.failures:
        return FAILED
    return FINDINGS if session.dry_run and any(kind.writes for kind in +tally.actions) else CLEAN


def _serve_repository(session: Session, name: str, number: int | None) -> int:
    from ..bot.review import review
    from ..bot.upkeep import keep_up

    repository = session.forge.repository(name)
    outcome = review(session, repository, number) if number else keep_up(session, repository)
    session.log.say(f"{repository.name}: {outcome.message}")
    return FINDINGS if session.dry_run and outcome.action.writes else CLEAN
