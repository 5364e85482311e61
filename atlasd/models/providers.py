"""The providers that models.yaml can name. One that speaks a known wire format is only a row."""

from dataclasses import dataclass
from typing import Literal

Wire = Literal["anthropic", "responses", "chat", "azure", "openrouter", "google", "bedrock"]


@dataclass(frozen=True)
class Provider:
    """A preset."""

    wire: Wire
    address: str | None = None
    key_variables: tuple[str, ...] = ()
    default_model: str | None = None
    """With one, a key in the environment is enough to bind `editor`."""
    price_list: str | None = None
    """Its name in genai-prices."""
    address_variable: str | None = None
    extra: tuple[str, str] | None = None
    """The extra of Atlas that it needs, and a module which that installs."""


PROVIDERS = {
    "anthropic": Provider(
        "anthropic", "https://api.anthropic.com", ("ANTHROPIC_API_KEY",),
        "claude-sonnet-5-5", "anthropic", "ANTHROPIC_BASE_URL",
    ),
    "openai": Provider(
        "responses", "https://api.openai.com/v1", ("OPENAI_API_KEY",),
        "gpt-6.2-sol", "openai", "OPENAI_BASE_URL",
    ),
    "openrouter": Provider(
        "openrouter", "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",),
        "anthropic/claude-sonnet-5.5", "openrouter",
    ),
    "google": Provider(
        "google", "https://generativelanguage.googleapis.com", ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "gemini-3.8-flash", "google", extra=("google", "google.genai"),
    ),
    "deepseek": Provider(
        "chat", "https://api.deepseek.com", ("DEEPSEEK_API_KEY",), "deepseek-v4-pro", "deepseek"
    ),
    "xai": Provider("chat", "https://api.x.ai/v1", ("XAI_API_KEY",), "grok-4.7", "x-ai"),
    "groq": Provider(
        "chat", "https://api.groq.com/openai/v1", ("GROQ_API_KEY",), "openai/gpt-oss-120b", "groq"
    ),
    "together": Provider(
        "chat", "https://api.together.xyz/v1", ("TOGETHER_API_KEY",),
        "openai/gpt-oss-120b", "together",
    ),
    "azure": Provider(
        "azure", None, ("AZURE_OPENAI_API_KEY",), None, "azure", "AZURE_OPENAI_ENDPOINT"
    ),
    "bedrock": Provider(
        "bedrock", None, ("AWS_BEARER_TOKEN_BEDROCK",), None, "aws", extra=("bedrock", "boto3")
    ),
    "ollama": Provider("chat", "http://127.0.0.1:11434/v1"),
    "llama-cpp": Provider("chat", "http://127.0.0.1:8080/v1"),
    "lm-studio": Provider("chat", "http://127.0.0.1:1234/v1"),
    "vllm": Provider("chat", "http://127.0.0.1:8000/v1"),
    "openai-compatible": Provider("chat"),
}  # fmt: skip
"""Where the environment has several keys, the first provider here wins."""
