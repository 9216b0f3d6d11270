"""What a provider's API charges for one reply. See docs/history.md.

List prices come from the `genai-prices` package, which works offline. It is slow to import and to call,
so it is loaded for the first reply, and asked only for a model's rates.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

from followspot import limits
from followspot.events import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

Rate = Annotated[float, Meta(ge=0, le=1e6)]

_RATE_KEYS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cached": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
}
_RATE_PERIOD = 30 * 60
"""Seconds. Rates change on a date or, off peak, on the half hour."""


class Rates(Struct, frozen=True, forbid_unknown_fields=True):
    """Dollars for a million tokens. A cache rate that is left out is that of plain input."""

    input: Rate
    output: Rate
    cached: Rate | None = None
    cache_write: Rate | None = None
    cache_write_1h: Rate | None = None

    def price(self, usage: Usage) -> float:
        cached = self.input if self.cached is None else self.cached
        write = self.input if self.cache_write is None else self.cache_write
        long_write = write if self.cache_write_1h is None else self.cache_write_1h
        written = min(usage.cache_write, usage.input)
        written_long = min(usage.cache_write_1h, written)
        prompt = (usage.input - written) * self.input + (written - written_long) * write + written_long * long_write
        return (prompt + usage.cached * cached + usage.output * self.output) / 1e6


Prices = Mapping[str, Rates]
"""The `[prices]` table of the settings: rates by a model's name, in which `*` matches anything."""


def price_of(usage: Usage, model: str, time: float, own: Prices, prompt: int | None = None) -> float | None:
    """Returns the dollars for one request, or None if the model has no price. `own` wins over the list.

    `prompt` is the size of the request, which decides the tier, where `usage` is not just that request.
    """
    for pattern, rates in own.items():
        if fnmatchcase(model.lower(), pattern.lower()):
            return rates.price(usage)
    for prompt_above, rates in _listed_tiers(model, min(max(time, 0), limits.LAST_TIME) // _RATE_PERIOD):
        if (usage.input + usage.cached if prompt is None else prompt) > prompt_above:
            return rates.price(usage)
    return None


@lru_cache(maxsize=1024)
def _listed_tiers(model: str, period: float) -> list[tuple[int, Rates]]:
    """Returns a model's rates, each with the size of prompt above which it holds for the whole request."""
    if (listed := _listed_model(model)) is None:
        return []
    price = listed.get_prices(datetime.fromtimestamp(period * _RATE_PERIOD, UTC))
    if price.input_mtok is None or price.output_mtok is None:
        return []
    starts = {tier.start for key in _RATE_KEYS.values() for tier in getattr(getattr(price, key), "tiers", ())}
    return [(start, _rates_above(start, price)) for start in sorted({-1, *starts}, reverse=True)]


def _rates_above(prompt: int, price: "ModelPrice") -> Rates:
    from genai_prices.types import calc_unit_price

    listed = {name: rate for name, key in _RATE_KEYS.items() if (rate := getattr(price, key)) is not None}
    return Rates(**{name: float(calc_unit_price(rate, 1, prompt + 1, 1)) for name, rate in listed.items()})


@lru_cache(maxsize=256)
def _listed_model(model: str) -> "ModelInfo | None":
    """Finds a model under its maker, or as it is named by a router (`anthropic/claude-…`) or by Bedrock."""
    from genai_prices.data_snapshot import get_snapshot

    provider, _, name = model.rpartition("/")
    for reference, provider_id in ((name, provider or None), (name, None), (name, "aws"), (model, "openrouter")):
        try:
            return get_snapshot().find_provider_model(reference, None, provider_id, None)[1]
        except LookupError:
            continue
    return None
