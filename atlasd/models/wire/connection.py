"""From a binding to pydantic-ai's model. Each provider's library is imported when it is needed."""

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from atlasd.models.binding import Binding

NO_KEY = "none"
"""Given no key, a library would find the usual one in the environment and send that."""


def connect(binding: Binding, http: httpx2.AsyncClient) -> Model:
    """The model of a binding, which sends its requests through `http`."""
    name, key, address = binding.model, binding.key() or NO_KEY, binding.address
    match binding.preset.wire:
        case "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            anthropic = AnthropicProvider(api_key=key, base_url=address, http_client=http)
            return AnthropicModel(name, provider=anthropic)
        case "google":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            google = GoogleProvider(api_key=key, base_url=address, http_client=http)
            return GoogleModel(name, provider=google)
        case "bedrock":
            from pydantic_ai.models.bedrock import BedrockConverseModel
            from pydantic_ai.providers.bedrock import BedrockProvider

            bedrock = BedrockProvider(
                api_key=binding.key(),  # type: ignore[arg-type]
                base_url=address or None,
                region_name=binding.region,
                aws_read_timeout=binding.timeout_seconds,
            )
            return BedrockConverseModel(name, provider=bedrock)
        case _:
            from atlasd.models.wire.openai_family import connect_through_openai

            return connect_through_openai(binding, key, http)


def settings_for(binding: Binding, output_tokens: int, *, steady: bool) -> ModelSettings:
    """The settings of one call. A `steady` one asks for the likeliest answer, with no thinking."""
    # Atlas retries by itself, so that each attempt is announced, budgeted and can be cancelled.
    settings = ModelSettings(max_tokens=output_tokens, max_retries=0, cache=not steady)
    if thinking := "off" if steady else binding.thinking:
        settings["thinking"] = False if thinking == "off" else thinking
    # The other APIs refuse a temperature, for all of their models or for those that reason.
    if steady and binding.preset.wire == "chat":
        settings["temperature"] = 0
    return settings
