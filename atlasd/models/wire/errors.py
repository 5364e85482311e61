"""What a library raised, as a cause and a fix."""

import re
from http import HTTPStatus

import httpx2
from pydantic_ai import exceptions as theirs

from atlasd.models.asking import ContextOverflowError, ModelError
from atlasd.models.binding import Binding
from atlasd.models.failure import AttemptError, Fault
from atlasd.models.keys import HIDDEN, Masker

_QUOTED_CHARACTERS = 300
_PASSING = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS}
_NO_TOOLS = re.compile(r"not support tools|enable-auto-tool-choice|--jinja")
"""What Ollama, vLLM and llama.cpp say of a model that is served without tool calls."""
_LATER = "Try again later, or give the role `fallbacks` in models.yaml."


def explain(error: Exception, binding: Binding, mask: Masker, *, opened: bool) -> ModelError:
    """The error to raise in its place. `opened` is whether the answer had begun."""
    said, name = _quote(error, binding, mask), binding.name
    check = f"Check roles.{binding.role} in models.yaml, then run `atlas models test`."
    if isinstance(error, theirs.ModelContextWindowExceededError):
        fix = f"Shorten it, and check roles.{binding.role}.context_tokens in models.yaml."
        return ContextOverflowError(f"The prompt is too long for {name}: {said}.", fix)
    if isinstance(error, theirs.ModelHTTPError):
        return _of_a_status(error, binding, f"{name} answered {error.status_code}: {said}.", check)
    if isinstance(error, theirs.ModelTimeoutError | httpx2.TimeoutException):
        fix = f"Check the server. If it is only slow, raise roles.{binding.role}.timeout_seconds."
        return AttemptError(f"{name} did not answer in time.", fix, Fault.UNREACHABLE)
    if opened:
        return AttemptError(f"The answer of {name} broke off: {said}.", _LATER)
    if isinstance(error, theirs.ModelConnectionError | httpx2.TransportError):
        where = binding.shown_address or "AWS"
        fix = "Start that server." if binding.is_local else "Check the network and any proxy."
        cause = f"{name} cannot be reached at {where}."
        return AttemptError(cause, f"{fix} {check}", Fault.UNREACHABLE)
    passing = theirs.ModelUnavailableError | theirs.ModelServerError | theirs.ModelRateLimitError
    if isinstance(error, passing | theirs.ModelEmptyResponseError):
        return AttemptError(f"{name} gave no answer: {said}.", f"{_LATER} {check}")
    return AttemptError(f"{name} could not be asked: {said}.", check, Fault.UNUSABLE)


def _of_a_status(
    error: theirs.ModelHTTPError, binding: Binding, cause: str, check: str
) -> AttemptError:
    status = error.status_code
    if isinstance(error, theirs.ModelQuotaExceededError) or status == HTTPStatus.PAYMENT_REQUIRED:
        return AttemptError(cause, "Check that account's credit and limits.", Fault.UNUSABLE)
    if status in _PASSING or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        if error.retry_after:
            cause += f" It asks for a pause of {error.retry_after:.0f} s."
        return AttemptError(cause, _LATER, Fault.BUSY, error.retry_after)
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        fix = "Check the key, and that it may use this model."
        if not binding.key_variables:
            fix = f"No key was sent. Name its variable in roles.{binding.role}.api_key_env."
        return AttemptError(cause, fix, Fault.UNUSABLE)
    if status == HTTPStatus.NOT_FOUND or status < HTTPStatus.BAD_REQUEST:
        fix = f"The model's name or the address is wrong (most end in /v1). {check}"
        if binding.provider == "ollama":
            fix = f"Fetch it with `ollama pull`, or see `atlas models list ollama`. {check}"
        return AttemptError(cause, fix, Fault.UNUSABLE)
    if _NO_TOOLS.search(cause):
        fix = "The agent needs tool calls. Bind a model that has them, or serve this one with them."
        return AttemptError(cause, fix, Fault.REJECTED)
    return AttemptError(cause, check, Fault.REJECTED)


def _quote(error: Exception, binding: Binding, mask: Masker) -> str:
    """The server's own words. It may repeat the key, which goes before the text is shortened."""
    body = getattr(error, "body", None)
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    said = mask(str(body or error) or type(error).__name__)
    if key := binding.key():
        said = said.replace(key, HIDDEN)
    return " ".join(said.split())[:_QUOTED_CHARACTERS].rstrip(".")
