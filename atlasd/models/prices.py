"""What a model costs and holds, from models.yaml or from the list that genai-prices ships."""

from dataclasses import replace

import genai_prices
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import PriceCalculation

from atlasd.models.binding import Binding, Price
from atlasd.models.usage import Usage

_MILLION = 1_000_000
_BELOW_ANY_TIER = 1000


def priced(binding: Binding, counts: Usage) -> Usage:
    """These token counts with their cost, or marked as unpriced."""
    if binding.price:
        return replace(counts, priced_usd=_at(binding.price, counts))
    if listed := _listed(binding, counts):
        return replace(counts, priced_usd=float(listed.total_price))
    return replace(counts, unpriced_tokens=counts.tokens)


def worst_case(binding: Binding, input_tokens: int, output_tokens: int) -> Usage:
    """The most that a call can cost. To write a prompt to the cache may cost more than not to."""
    plain = Usage(input_tokens, output_tokens)
    cases = (plain, replace(plain, cache_write_tokens=input_tokens))
    return max((priced(binding, case) for case in cases), key=lambda usage: usage.priced_usd)


def price_of(binding: Binding) -> Price | None:
    """The price of a short prompt and of its answer, for showing."""
    counts = (Usage(_BELOW_ANY_TIER, 0), Usage(0, _BELOW_ANY_TIER))
    prompt, answer = (priced(binding, each).usd for each in counts)
    if prompt is None or answer is None:
        return None
    return Price(*(round(usd * _MILLION / _BELOW_ANY_TIER, 4) for usd in (prompt, answer)))


def listed_context(binding: Binding) -> int | None:
    """How many tokens the model holds, if the list says."""
    listed = _listed(binding, Usage())
    return listed.model.context_window if listed else None


def listed_models(price_list: str) -> list[str]:
    """The names of a provider's models in the list, without those that it has withdrawn."""
    providers = (each for each in get_snapshot().providers if each.id == price_list)
    return [model.id for each in providers for model in each.models if not model.deprecated]


def _at(price: Price, counts: Usage) -> float:
    read, written = counts.cache_read_tokens, counts.cache_write_tokens
    total = (counts.input_tokens - read - written) * price.input
    total += read * (price.input if price.cache_read is None else price.cache_read)
    total += written * (price.input if price.cache_write is None else price.cache_write)
    return (total + counts.output_tokens * price.output) / _MILLION


def _listed(binding: Binding, counts: Usage) -> PriceCalculation | None:
    usage = genai_prices.Usage(
        input_tokens=counts.input_tokens,
        output_tokens=counts.output_tokens,
        cache_read_tokens=counts.cache_read_tokens,
        cache_write_tokens=counts.cache_write_tokens,
    )
    try:
        # Never by name alone: someone's own server may call its model anything.
        if price_list := binding.preset.price_list:
            found = genai_prices.calc_price(usage, binding.model, provider_id=price_list)
        else:
            found = genai_prices.calc_price(usage, binding.model, provider_api_url=binding.address)
    except (LookupError, ValueError):
        return None
    # Some entries give no price for tokens, which does not make them free.
    return found if found.total_price or not counts.tokens or ":free" in binding.model else None
