"""A sentence encoder in ONNX, run on this machine. It needs the extra `atlasd[onnx]`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from atlas_miners.vectors.embedder import pack
from atlas_store.errors import AtlasError, UsageError

_MAX_TOKENS = 128
_TOKENIZER = "tokenizer.json"
_WEIGHTS = "onnx/model_quantized.onnx"
_WEIGHTS_IN_A_FOLDER = (_WEIGHTS, "onnx/model.onnx", "model.onnx")
_ERRORS_ONLY = 3


@dataclass(frozen=True)
class OnnxModel:
    """A loaded model."""

    tokenizer: CompiledTokenizer
    session: onnxruntime.InferenceSession

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """The mean of each text's token vectors.

        Texts go one at a time: a quantized model scales by its whole batch, so a text's vector
        would depend on its neighbours.
        """
        return [self._embed(text) for text in texts]

    def _embed(self, text: str) -> bytes:
        tokens = self.tokenizer.encode(text, padding=None, truncation=Truncation(_MAX_TOKENS))
        offered = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        try:
            wanted = [each.name for each in self.session.get_inputs()]
            given = {name: np.array([offered[name]], np.int64) for name in wanted}
            return pack(self.session.run(None, given)[0][0].mean(axis=0).tolist())
        except Exception as error:  # onnxruntime's errors have no narrower base.
            raise _unusable(error) from None


@lru_cache(maxsize=1)
def load_model(folder: str | None, hub_name: str, may_download: bool) -> OnnxModel:
    """The model in `folder`, or else the one of that name on the Hugging Face hub."""
    tokenizer_file, weights = _in_folder(folder) if folder else _on_hub(hub_name, may_download)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _ERRORS_ONLY
    options.enable_cpu_mem_arena = False
    # Threads that spin between texts would take the cores from the user's own work.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        tokenizer = Tokenizer.from_file(tokenizer_file).compile()
        session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    except Exception as error:
        raise _unusable(error) from None
    return OnnxModel(tokenizer, session)


def _in_folder(folder: str) -> tuple[str, str]:
    root = Path(folder).expanduser()
    weights = [root / name for name in _WEIGHTS_IN_A_FOLDER if (root / name).is_file()]
    if not (weights and (root / _TOKENIZER).is_file()):
        raise UsageError(
            f"{root} holds no ONNX model.",
            f"roles.embedder.folder must have {_TOKENIZER}, "
            f"and {' or '.join(_WEIGHTS_IN_A_FOLDER)}.",
        )
    return str(root / _TOKENIZER), str(weights[0])


def _on_hub(name: str, may_download: bool) -> tuple[str, str]:
    """The hub is asked only for what its cache on this machine lacks."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetch(file: str) -> str:
        cached = try_to_load_from_cache(name, file)
        if isinstance(cached, str):
            return cached
        return str(hf_hub_download(name, file, local_files_only=not may_download))

    try:
        return fetch(_TOKENIZER), fetch(_WEIGHTS)
    except Exception as error:  # Those of the hub and of its HTTP client share no base.
        raise AtlasError(
            f"{_WEIGHTS} of {name} could not be had from the hub ({type(error).__name__}).",
            "Check the name and the network, then run `atlas sync --vectors`. "
            "Or set roles.embedder.folder.",
        ) from None


def _unusable(error: Exception) -> UsageError:
    return UsageError(
        f"The ONNX model cannot be used: {' '.join(str(error).split())[:200]}.",
        "roles.embedder must name a sentence encoder, such as all-MiniLM-L6-v2.",
    )
