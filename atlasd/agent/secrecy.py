"""Keeping secrets out of what is saved or logged."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from atlas_miners.likely_secrets import masked
from atlas_receipts.redaction import redacted, secrets_in
from atlas_store.config import Config
from atlasd.models.keys import masker
from atlasd.models.messages import AssistantMessage, Message, ToolCall


class Secrecy:
    """Hides the models' keys, the environment's secrets, and what has the shape of a secret.

    The model is kept only from the keys. Were it shown `[hidden]` in a file, it might write that.
    """

    def __init__(self, config: Config) -> None:
        self.without_keys = masker(config)
        self._secrets = secrets_in(os.environ, config["sandbox"]["variables"])

    def hidden(self, value: Any) -> Any:
        """A JSON value with no secret in any of its texts."""
        if isinstance(value, str):
            return masked(redacted(self.without_keys(value), self._secrets))
        if isinstance(value, Mapping):
            return {key: self.hidden(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.hidden(item) for item in value]
        return value

    def message(self, message: Message) -> Message:
        """A message with no secret in it, which a provider still accepts."""
        message = replace(message, text=self.hidden(message.text))
        if not isinstance(message, AssistantMessage):
            return message
        # A provider signs a thought, so one that holds a secret can only be left out.
        thoughts = tuple(each for each in message.thoughts if self.hidden(each.text) == each.text)
        return replace(message, calls=tuple(map(self._call, message.calls)), thoughts=thoughts)

    def _call(self, call: ToolCall) -> ToolCall:
        try:
            arguments = call.parsed()
        except ValueError:
            return replace(call, arguments=self.hidden(call.arguments))
        safe = self.hidden(arguments)
        return call if safe == arguments else replace(call, arguments=json.dumps(safe))
