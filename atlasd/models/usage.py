"""What calls to a model used up. A cost that is not known is never counted as zero."""

from dataclasses import asdict, astuple, dataclass
from typing import Any


@dataclass(frozen=True)
class Usage:
    """One call, or the sum of many."""

    input_tokens: int = 0
    """The whole prompt, cached or not."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    priced_usd: float = 0.0
    """The cost of the calls whose price is known."""
    unpriced_tokens: int = 0
    """The tokens of the calls whose price is not."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def usd(self) -> float | None:
        """The whole cost, or None if any of it is unknown."""
        return None if self.unpriced_tokens else self.priced_usd

    @property
    def cost_text(self) -> str:
        if not self.unpriced_tokens:
            return dollars(self.priced_usd)
        return f"at least {dollars(self.priced_usd)}" if self.priced_usd else "cost unknown"

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "usd": self.usd}


def dollars(usd: float) -> str:
    """An amount, with more places where cents would hide it."""
    return f"${usd:.4f}" if 0 < usd < 0.1 else f"${usd:,.2f}"
