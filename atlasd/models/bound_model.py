"""One model in use: what it holds, one metered attempt at a call, and its fingerprint."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from atlas_store.repo import Repo
from atlasd.models import fingerprints, prices, probe
from atlasd.models.asking import (
    CancelledError,
    ContextOverflowError,
    ModelError,
    ModelInfo,
    Piece,
    Reply,
    Request,
)
from atlasd.models.binding import Binding
from atlasd.models.budget import SHORTEST_ANSWER_TOKENS, OverBudgetError
from atlasd.models.call import Call
from atlasd.models.counting import PromptSize, TokenCounts
from atlasd.models.failure import AttemptError, Fault
from atlasd.models.keys import Masker
from atlasd.models.messages import AssistantMessage, UserMessage
from atlasd.models.server import ServerFacts, server_facts
from atlasd.models.spend import Charge, record_spend
from atlasd.models.text_calls import with_printed_calls
from atlasd.models.usage import Usage

if TYPE_CHECKING:
    from atlasd.models.wire.streaming import Answer

ASSUMED_CONTEXT_TOKENS = 32_768
_LONG_CONTEXT_TOKENS = 200_000
_ANSWER_TOKENS, _LONG_ANSWER_TOKENS = 8192, 16_384
_PROBE_TOKENS, _LOCAL_PROBE_TOKENS = 512, 48
_PROBE = "probe"


class BoundModel:
    """A binding, and what this process has learnt about its server."""

    def __init__(
        self, binding: Binding, repo: Repo | None, mask: Masker, clock: Callable[[], float]
    ) -> None:
        self.binding = binding
        self._repo, self._mask, self._clock = repo, mask, clock
        self._counts = TokenCounts()
        self._facts: ServerFacts | None = None
        self._probe_failed = False

    @property
    def facts(self) -> ServerFacts:
        self._facts = facts = self._facts or server_facts(self.binding)
        return facts

    @property
    def info(self) -> ModelInfo:
        binding = self.binding
        context = binding.context_tokens or prices.listed_context(binding)
        # What the server holds is a fact, whatever models.yaml hopes.
        told = filter(None, (context, self.facts.context_tokens))
        context = min(told, default=ASSUMED_CONTEXT_TOKENS)
        usual = _LONG_ANSWER_TOKENS if context >= _LONG_CONTEXT_TOKENS else _ANSWER_TOKENS
        output = binding.max_output_tokens or min(usual, context // 4)
        return ModelInfo(binding.provider, binding.model, context, output)

    def ask(self, call: Call) -> Reply:
        """One attempt. Raises `AttemptError` if another may go better."""
        self.binding.check()
        self.probe(call, lambda probed: not probed.is_fresh(self._clock()))
        try:
            answer, usage = self._metered(call)
        except AttemptError:
            self._facts = None  # The server may come back with other settings.
            raise
        version = self._version(answer)
        if self._fingerprint(version) is None:
            self._probe_quietly(call, version)
        message = answer.message
        if answer.finish != "stop":
            message = replace(
                message, calls=message.calls[:-1] if answer.finish == "length" else ()
            )
        elif self.binding.preset.wire in ("chat", "openrouter"):
            message = with_printed_calls(message, call.request.tools)
        if answer.counts.input_tokens:
            self._counts.note(self.binding, call.request, message, answer.counts)
        fingerprint = self._fingerprint(version) or fingerprints.unprobed(self.binding, version)
        provider, model = self.binding.provider, self.binding.model
        return Reply(message, usage, provider, model, fingerprint, answer.finish)

    def probe(
        self,
        call: Call,
        is_due: Callable[[fingerprints.Probed], bool],
        reported: Sequence[str] = (),
    ) -> None:
        """Probe, if nothing is on file or `is_due` says so. A failed probe is not tried again."""

        def is_wanted() -> bool:
            probed = fingerprints.last_probed(self.binding)
            return self.binding.probe and not self._probe_failed and (not probed or is_due(probed))

        if not is_wanted():
            return
        try:
            with fingerprints.sole_prober(self.binding, call.check):
                if is_wanted():
                    self._run_probe(call, reported)
        except (ModelError, OverBudgetError, OSError) as error:
            self._probe_failed = True
            # A server that asks for a pause gets it. Any other fault is for the real call to tell.
            if isinstance(error, AttemptError) and error.fault in (Fault.BUSY, Fault.UNREACHABLE):
                self._facts = None
                raise

    def _probe_quietly(self, call: Call, version: str) -> None:
        """After an answer, which nothing that befalls the probe may lose."""
        with suppress(AttemptError, CancelledError):
            self.probe(call, lambda probed: not probed.covers(version), [version])

    def _run_probe(self, call: Call, reported: Sequence[str]) -> None:
        name, before = self.binding.name, fingerprints.last_probed(self.binding)
        call.listen(Piece("notice", f"Taking the fingerprint of {name}, which is kept for a day."))
        request = Request(
            [UserMessage(probe.QUESTIONS)],
            max_output_tokens=_LOCAL_PROBE_TOKENS if self.binding.is_local else _PROBE_TOKENS,
            purpose=_PROBE,
            session=call.request.session,
        )

        def sample() -> probe.Sample:
            answer, _ = self._metered(replace(call, request=request, listen=lambda _: None))
            said = answer.message.text or answer.message.reasoning
            return probe.Sample.of(self._version(answer), said)

        found = fingerprints.run_probe(self.binding, sample, self._clock(), reported).fingerprint
        if before and before.fingerprint.id != found.id:
            change = f"its fingerprint, a heuristic, was {before.fingerprint.id} and is {found.id}"
            call.listen(Piece("notice", f"{name} seems to have changed: {change}."))

    def _version(self, answer: "Answer") -> str:
        return f"{answer.version} {self.facts.weights}".strip()

    def _fingerprint(self, version: str) -> str | None:
        """None where a probe has yet to say."""
        if not self.binding.probe:
            return fingerprints.unprobed(self.binding, version)
        probed = fingerprints.last_probed(self.binding)
        return probed.fingerprint.id if probed and probed.covers(version) else None

    def _metered(self, call: Call) -> tuple["Answer", Usage]:
        """Reserve, stream and pay, also for an answer that breaks off or is interrupted."""
        from atlasd.models.wire.connection import settings_for
        from atlasd.models.wire.streaming import Attempt

        binding, request = self.binding, call.request
        size = self._counts.size(binding, request)
        worst = partial(prices.worst_case, binding, size.at_most)
        call.check()
        with call.budget.reserve(worst, self._room(request, size), call.check) as reservation:
            steady = request.purpose == _PROBE
            settings = settings_for(binding, reservation.output_tokens, steady=steady)
            attempt = Attempt(binding, request, settings, self._mask)
            row = os.urandom(12).hex()
            at_most = Charge(call.role, binding, request, reservation.worst, 0, False, True)
            record_spend(self._repo, row, at_most)
            started, answer, refused = time.monotonic(), None, False
            try:
                answer = attempt.run(call.listen, call.check)
            except ModelError:
                refused = attempt.so_far() is None
                raise
            finally:
                if refused:
                    record_spend(self._repo, row, None)
                else:
                    charge = self._charge(call, size, answer or attempt.so_far(), bool(answer))
                    reservation.used = charge.usage
                    seconds = time.monotonic() - started
                    record_spend(self._repo, row, replace(charge, seconds=seconds))
        self._refuse_if_cut(size, answer.counts.input_tokens)
        return answer, charge.usage

    def _charge(self, call: Call, size: PromptSize, got: "Answer | None", whole: bool) -> Charge:
        """Counts that the server did not give are guessed, as the tokens were used all the same."""
        counts = got.counts if got else Usage()
        estimated = not (whole and counts.input_tokens)
        if estimated:
            written = Request([got.message if got else AssistantMessage()]).estimated_tokens
            counts = replace(
                counts,
                input_tokens=counts.input_tokens or size.likely,
                output_tokens=max(counts.output_tokens, written),
            )
        fingerprint = self._fingerprint(self._version(got)) if got else None
        usage = prices.priced(self.binding, counts)
        return Charge(
            call.role, self.binding, call.request, usage, 0, whole, estimated, fingerprint
        )

    def _room(self, request: Request, size: PromptSize) -> int:
        """How long the answer may be."""
        info = self.info
        wanted = min(request.max_output_tokens or info.max_output_tokens, info.max_output_tokens)
        if not (self.facts.context_tokens or self.binding.context_tokens):
            return wanted
        room = info.context_tokens - size.likely
        if room < min(wanted, SHORTEST_ANSWER_TOKENS):
            raise self._overflow(f"A prompt of about {size.likely:,} tokens does not fit")
        return min(wanted, room)

    def _refuse_if_cut(self, size: PromptSize, counted: int) -> None:
        """Ollama drops what does not fit, and says nothing. Its count gives that away."""
        context = self.facts.context_tokens
        if not (self.facts.is_ollama and context and size.at_most > context):
            return
        if counted >= context or 0 < counted < size.at_least:
            raise self._overflow("Ollama cut the prompt to fit")

    def _overflow(self, what: str) -> ContextOverflowError:
        fix = "Shorten the prompt, or serve the model with a longer context."
        if self.facts.is_ollama:
            fix = "Give Ollama more, as with `OLLAMA_CONTEXT_LENGTH=32768 ollama serve`."
        context = self.info.context_tokens
        return ContextOverflowError(f"{what} the {context:,} tokens of {self.binding.name}.", fix)
