"""An OpenAI-compatible `/embeddings` endpoint. The key is in no message that leaves this module."""

import json
import math
import os
import time
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException
from urllib.error import HTTPError

from atlas_miners.vectors.embedder import pack
from atlas_store.errors import AtlasError, UsageError

MAX_REPLY_BYTES = 32_000_000
_TEXTS_IN_A_REQUEST = 32
_QUERY_SECONDS = 5
_PATIENT_SECONDS = 120
_RETRIES = 3
_LONGEST_PAUSE_SECONDS = 30
_QUOTED_CHARACTERS = 200
_BUSY = {HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE}
_CHECK = "Check that server, and roles.embedder in models.yaml."


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the key to an address that the user never configured."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


@dataclass(frozen=True)
class Endpoint:
    """One model at one address."""

    base_url: str
    model: str
    key_variable: str | None
    patient: bool

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """One packed vector for each text."""
        vectors: list[bytes] = []
        for start in range(0, len(texts), _TEXTS_IN_A_REQUEST):
            some = list(texts[start : start + _TEXTS_IN_A_REQUEST])
            vectors += self._vectors(self._post(some), len(some))
        return vectors

    def _post(self, texts: list[str]) -> bytes:
        key, url = self._key(), f"{self.base_url}/embeddings"
        body = json.dumps({"model": self.model, "input": texts}).encode()
        headers = {"Content-Type": "application/json"}
        if key:
            headers["Authorization"] = f"Bearer {key}"
        try:
            request = urllib.request.Request(url, body, headers)
            return self._send(request, _RETRIES if self.patient else 0)
        except (OSError, HTTPException, ValueError) as error:
            said = str(error).replace(key, "[key]") if key else str(error)
            said = " ".join(said.split())[:_QUOTED_CHARACTERS]
            raise AtlasError(f"{url} gave no vectors: {said}.", _CHECK) from None

    def _send(self, request: urllib.request.Request, retries: int) -> bytes:
        seconds = _PATIENT_SECONDS if self.patient else _QUERY_SECONDS
        try:
            with urllib.request.build_opener(_NoRedirects).open(request, timeout=seconds) as reply:
                return bytes(reply.read(MAX_REPLY_BYTES))
        except HTTPError as error:
            with error:
                if error.code not in _BUSY or not retries:
                    body = error.read(MAX_REPLY_BYTES).decode(errors="replace")
                    raise OSError(f"status {error.code} {body}") from None
            asked = error.headers.get("Retry-After", "")
        pause = int(asked) if asked.isdecimal() else 2 ** (_RETRIES - retries)
        time.sleep(min(pause, _LONGEST_PAUSE_SECONDS))
        return self._send(request, retries - 1)

    def _key(self) -> str:
        if self.key_variable is None:
            return ""
        key = os.environ.get(self.key_variable, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            # Not named, in case the key itself was written where its variable belongs.
            raise UsageError(
                "The variable that roles.embedder.api_key_env names is not set, or holds no key.",
                "Export it, and restart the daemon if one runs.",
            )
        return key

    def _vectors(self, reply: bytes, count: int) -> list[bytes]:
        try:
            by_place = {each["index"]: each["embedding"] for each in json.loads(reply)["data"]}
            vectors = [by_place[place] for place in range(count)]
            if len(set(map(len, vectors))) == 1 and math.isfinite(sum(map(sum, vectors))):
                return [pack(vector) for vector in vectors]
        except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
            pass
        raise AtlasError(
            f"{self.base_url}/embeddings did not answer with one vector for each text.", _CHECK
        )
