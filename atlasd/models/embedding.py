"""The role `embedder`: from its settings to a callable, and filling the index with its vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from atlas_miners.vectors.embedder import Embedder
from atlas_miners.vectors.filling import fill
from atlas_miners.vectors.spelling import SPELLING
from atlas_store.config import Config
from atlas_store.errors import AtlasError, UsageError, install_extra
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

DEFAULT_ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"
_REACH = 1000
"""Many servers refuse a text of over 512 tokens, and would then never finish a file."""


@dataclass(frozen=True)
class EmbedderRole:
    """See `schemas/config/roles.schema.json`."""

    provider: str
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    folder: str | None = None

    @classmethod
    def of(cls, config: Config) -> "EmbedderRole":
        return cls(**config["roles"]["embedder"])


def bind_embedder(config: Config, *, patient: bool) -> Embedder:
    """The embedder that the config names. Nothing is loaded or called until it embeds.

    Only a `patient` one downloads a model or waits for a busy server. A query's is not.
    """
    role = EmbedderRole.of(config)
    if role.provider == "builtin":
        if role != EmbedderRole("builtin"):
            raise _incomplete("has settings but no `provider`", "onnx or openai-compatible")
        return SPELLING
    if role.provider == "onnx":
        name = f"onnx/{role.folder or role.model or DEFAULT_ONNX_MODEL}"
        return Embedder(name, partial(_run_onnx, role, patient), _REACH)
    if not (role.model and role.base_url):
        raise _incomplete("lacks `model` or `base_url`", "both for an openai-compatible endpoint")

    from atlasd.models.endpoint import Endpoint

    endpoint = Endpoint(role.base_url.rstrip("/"), role.model, role.api_key_env, patient)
    return Embedder(f"{role.model} at {endpoint.base_url}", endpoint.embed, _REACH)


def embed_pending(
    repo: Repo, config: Config, progress: Progress = silent, *, recheck: bool = False
) -> list[str]:
    """Fill in the vectors that a sync left out. A failure is a warning: search works without."""
    try:
        fill(repo, bind_embedder(config, patient=True), progress, recheck=recheck)
    except AtlasError as error:
        return [f"some files have no vectors. {error.cause} {error.fix}"]
    return []


def _run_onnx(role: EmbedderRole, may_download: bool, texts: Sequence[str]) -> list[bytes]:
    try:
        from atlasd.models.onnx_model import load_model
    except ImportError as error:
        raise UsageError(
            f"The onnx embedder needs {error.name}, which is not installed.",
            install_extra("onnx"),
        ) from None
    return load_model(role.folder, role.model or DEFAULT_ONNX_MODEL, may_download).embed(texts)


def _incomplete(fault: str, wanted: str) -> UsageError:
    return UsageError(f"roles.embedder in models.yaml {fault}.", f"Give {wanted}.")
