"""The two ways to sign in: a token, or a GitHub App whose tokens are renewed."""

from __future__ import annotations

import time
from datetime import datetime

import jwt
from github.Auth import AppAuth

from .errors import FatalError, RefusedError
from .log import Log
from .transport import Transport

# Long enough for a slow clone that starts with the token.
_RENEWAL_MARGIN_SECONDS = 300


class FixedToken:
    def __init__(self, token: str, log: Log) -> None:
        self._token = token.strip()
        if not (self._token and all("!" <= character <= "~" for character in self._token)):
            raise FatalError("GITHUB_TOKEN holds more than a token. Set it to the token alone.")
        log.hide(self._token)

    def token(self) -> str:
        return self._token

    def renew(self) -> bool:
        return False


class AppKey:
    """Signs the short-lived tokens with which an App asks for an installation's token."""

    def __init__(self, app_id: str, private_key: str, log: Log) -> None:
        self._app, self._log = AppAuth(app_id, private_key), log

    def token(self) -> str:
        try:
            token = self._app.token
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            raise FatalError(
                "The App's key is not an RSA private key. Pass the whole .pem file from the "
                "App's settings page."
            ) from None
        self._log.hide(token)
        return token

    def renew(self) -> bool:
        return False


class Installation:
    """An App's access to `target`, which is `OWNER/REPO` or the name of an account."""

    def __init__(self, as_app: Transport, target: str, log: Log) -> None:
        self._as_app, self._log = as_app, log
        self._id = self._find(target)
        self._token, self._expiry = "", 0.0

    def token(self) -> str:
        if time.time() > self._expiry - _RENEWAL_MARGIN_SECONDS:
            grant = self._as_app.write("POST", f"/app/installations/{self._id}/access_tokens", {})
            self._token = grant["token"]
            self._log.hide(self._token)
            expiry = datetime.fromisoformat(grant["expires_at"].replace("Z", "+00:00"))
            self._expiry = expiry.timestamp()
        return self._token

    def renew(self) -> bool:
        self._expiry = 0.0
        return True

    def _find(self, target: str) -> int:
        if "/" in target:
            return int(self._as_app.get(f"/repos/{target}/installation")["id"])
        try:
            return int(self._as_app.get(f"/orgs/{target}/installation")["id"])
        except RefusedError as error:
            if error.status != 404:
                raise
            return int(self._as_app.get(f"/users/{target}/installation")["id"])
