"""GitHub's GraphQL API. Make a client only for a host that the user configured or asked for."""

import json
import math
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from time import sleep
from typing import Any
from urllib.parse import urlsplit

from atlas_miners.forge import remotes
from atlas_store.config import Config
from atlas_store.errors import AtlasError, UsageError
from atlas_store.repo import Repo

PUBLIC_HOST = "github.com"
_SECONDS = 30
_QUOTED_CHARACTERS = 300
_RETRIES = 2
_LONGEST_WAIT_SECONDS = 120
_UNTOLD_WAIT_SECONDS = 60
_SECONDS_BETWEEN_CHANGES = 1
"""GitHub's docs ask for these two."""
_PASSING = {"", "500", "502", "503", "504"}


class GitHubError(AtlasError):
    """A request had no whole answer. A mutation may have taken effect all the same."""

    def __init__(
        self, cause: str, fix: str, kind: str = "", headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(cause, fix)
        self.kind = kind
        """GraphQL's type of error, such as `NOT_FOUND`, or the HTTP status. Empty for no answer."""
        self.headers = dict(headers or {})
        """In lower case. `retry-after` and `x-ratelimit-reset` say how long to wait."""

    def seconds_to_wait(self, retries: int) -> float | None:
        """Before a query is sent again, after so many retries. None if that would not help."""
        if self.kind not in ("RATE_LIMITED", "429") and "rate limit" not in self.cause.lower():
            return 2.0**retries if self.kind in _PASSING else None
        if (after := self.headers.get("retry-after", "")).isdecimal():
            return float(after)
        reset = self.headers.get("x-ratelimit-reset", "")
        if self.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            return max(int(reset) - time.time(), 0) + 1
        return _UNTOLD_WAIT_SECONDS * 2.0**retries


@dataclass(frozen=True)
class GitHub:
    """One server, and the user's token for it."""

    host: str
    token: str = field(repr=False)
    tell: Callable[[str], None] = field(default=lambda _: None, repr=False, compare=False)
    """Hears of each wait."""

    @classmethod
    def of(cls, config: Config) -> "GitHub":
        """The server in `github.host`, else in `$GH_HOST`, else github.com. It sends nothing."""
        host = config["github"].get("host") or os.environ.get("GH_HOST") or PUBLIC_HOST
        return cls(host.lower(), _token(host.lower()))

    @property
    def endpoint(self) -> str:
        if _is_in_cloud(self.host):
            return f"https://api.{self.host}/graphql"
        return f"{'' if '://' in self.host else 'https://'}{self.host}/api/graphql"

    def is_at(self, host: str) -> bool:
        """Whether a remote's host is this server."""
        return host.lower() == urlsplit(f"//{self.host.rpartition('/')[2]}").hostname

    def repository(self, repo: Repo) -> tuple[str, str]:
        """The owner and name on this server, by the remote `upstream`, else by `origin`."""
        for host, path in remotes(repo):
            if self.is_at(host):
                owner, _, name = path.rpartition("/")
                return owner, name
        raise UsageError(
            f"Neither `upstream` nor `origin` is a repository on {self.host}.",
            "Add that remote, or name its server: `atlas config set github.host HOST`.",
        )

    def read(self, text: str, **variables: object) -> dict[str, Any]:
        """`query`, sent again after a passing fault or a short rate limit."""
        for retries in range(_RETRIES):
            try:
                return self.query(text, **variables)
            except GitHubError as error:
                if (seconds := error.seconds_to_wait(retries)) is None:
                    raise
                if seconds > _LONGEST_WAIT_SECONDS:
                    fix = f"Try again in {math.ceil(seconds / 60)} minutes."
                    raise GitHubError(error.cause, fix, error.kind, error.headers) from None
                self.tell(f"{error.cause} Trying again in {seconds:.0f} s.")
                sleep(seconds)
        return self.query(text, **variables)

    def change(self, text: str, **variables: object) -> dict[str, Any]:
        """A mutation. It is never sent again, as one with no answer may have taken effect."""
        sleep(_SECONDS_BETWEEN_CHANGES)
        return self.query(text, **variables)

    def query(self, text: str, **variables: object) -> dict[str, Any]:
        """The `data` of a query or a mutation. It is sent once, and follows no redirect."""
        import httpx2

        body = {"query": text, "variables": variables}
        headers = {"Authorization": f"Bearer {self.token}", "User-Agent": "atlas"}
        is_remote = self.endpoint.startswith("https:")  # No proxy can reach this machine.
        try:
            reply = httpx2.post(
                self.endpoint, json=body, headers=headers, timeout=_SECONDS, trust_env=is_remote
            )
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise self._error(f"gave no answer: {error}") from None
        if reply.status_code != httpx2.codes.OK:
            status = str(reply.status_code)
            raise self._error(f"answered {status}: {reply.text}", status, reply.headers)
        try:
            answer = json.loads(reply.content)
            if not (errors := answer.get("errors")):
                return dict(answer["data"])
            said, kind = errors[0]["message"], errors[0].get("type", "ERROR")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._error("did not answer as GitHub's API does") from None
        raise self._error(f"refused: {said}", kind, reply.headers)

    def _error(
        self, what: str, kind: str = "", headers: Mapping[str, str] | None = None
    ) -> GitHubError:
        said = " ".join(what.replace(self.token, "[token]").split())[:_QUOTED_CHARACTERS]
        fix = "Check the network, the token's access and its rate limit, then try again."
        return GitHubError(f"{self.host} {said.rstrip('.')}.", fix, kind, headers)


def _is_in_cloud(host: str) -> bool:
    return host == PUBLIC_HOST or host.endswith(".ghe.com")


def _token(host: str) -> str:
    """As `gh` chooses it, so that a token for github.com goes to no other server."""
    kind = "TOKEN" if _is_in_cloud(host) else "ENTERPRISE_TOKEN"
    token = os.environ.get(f"GH_{kind}") or os.environ.get(f"GITHUB_{kind}") or ""
    if not token and shutil.which("gh"):
        asked = ["gh", "auth", "token", f"--hostname={host}"]
        token = subprocess.run(asked, capture_output=True, text=True, input="").stdout
    if not ((token := token.strip()) and token.isascii() and token.isprintable()):
        raise UsageError(
            f"There is no token for {host}.", f"Export GH_{kind}, or run `gh auth login`."
        )
    return token
