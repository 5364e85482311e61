"""The providers that the OpenAI library reaches."""

from typing import Any

import httpx2
from openai import AsyncOpenAI
from openai.types.chat import ChatCompletionChunk
from pydantic_ai.models import Model
from pydantic_ai.models.openai import (
    OpenAIChatModel,
    OpenAIResponsesModel,
    OpenAIResponsesModelSettings,
    OpenAIStreamedResponse,
)
from pydantic_ai.models.openrouter import OpenRouterModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers import Provider
from pydantic_ai.providers.azure import AzureProvider
from pydantic_ai.providers.deepseek import DeepSeekProvider
from pydantic_ai.providers.ollama import OllamaProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.providers.openrouter import OpenRouterProvider

from atlasd.models.binding import Binding

# Without this, a stream that was cut would end as if the model had finished.
_WHOLE_STREAMS = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
# Many servers ignore the newer field for the limit, and would then have none.
_OLDER_FIELDS = OpenAIModelProfile(
    openai_chat_supports_max_completion_tokens=False, openai_supports_strict_tool_definition=False
)


class _Stream(OpenAIStreamedResponse):
    """Keeps `system_fingerprint`, which pydantic-ai drops."""

    def _map_chunk_provider_details(self, chunk: ChatCompletionChunk) -> dict[str, Any] | None:
        build = chunk.system_fingerprint
        return {"system_fingerprint": build} if build else None


class _Chat(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _Stream


def connect_through_openai(binding: Binding, key: str, http: httpx2.AsyncClient) -> Model:
    """The Responses API for OpenAI itself, and Chat Completions for all others."""
    name, address = binding.model, binding.address
    if binding.preset.wire == "azure":
        azure = AzureProvider(
            azure_endpoint=address, api_version=binding.api_version, api_key=key, http_client=http
        )
        return _Chat(name, provider=azure, profile=_WHOLE_STREAMS)
    client = AsyncOpenAI(base_url=address, api_key=key, http_client=http)
    if binding.preset.wire == "responses":
        unkept = OpenAIResponsesModelSettings(openai_store=False)
        openai = OpenAIProvider(openai_client=client)
        return OpenAIResponsesModel(name, provider=openai, settings=unkept)
    if binding.preset.wire == "openrouter":
        router = OpenRouterProvider(openai_client=client)
        return OpenRouterModel(name, provider=router, profile=_WHOLE_STREAMS)
    provider = _compatible(binding.provider, client)
    return _Chat(name, provider=provider, profile=_WHOLE_STREAMS | _OLDER_FIELDS)


def _compatible(name: str, client: AsyncOpenAI) -> Provider[AsyncOpenAI]:
    """Two of them want a model's reasoning back in a field of their own."""
    if name == "ollama":
        return OllamaProvider(openai_client=client)
    if name == "deepseek":
        return DeepSeekProvider(openai_client=client)
    return OpenAICompatibleProvider(name, openai_client=client)
