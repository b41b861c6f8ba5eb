"""What a model's tokens cost, in US dollars."""

import functools
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING

from msgspec.structs import replace

from groundcall.core.errors import DeclarationError
from groundcall.core.messages import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

Dollars = Decimal | float | int | str

_MILLION = Decimal(1_000_000)


def as_dollars(name: str, given: Dollars) -> Decimal:
    try:
        amount = Decimal(str(given))
    except InvalidOperation:
        amount = Decimal("NaN")
    if not amount.is_finite() or amount < 0:
        raise DeclarationError(f"{name} is a number of US dollars, such as 0.5, and not {given!r}.")
    return amount


@dataclass(frozen=True, init=False)
class Price:
    """US dollars for a million tokens. `cached` and `cache_write` are the price of `input` unless given."""

    input: Decimal
    output: Decimal
    cached: Decimal
    cache_write: Decimal

    def __init__(
        self,
        *,
        input: Dollars,
        output: Dollars,
        cached: Dollars | None = None,
        cache_write: Dollars | None = None,
    ) -> None:
        given = {"input": input, "output": output, "cached": cached, "cache_write": cache_write}
        for name, rate in given.items():
            object.__setattr__(self, name, as_dollars(f"A price's {name}", input if rate is None else rate))

    def of(self, usage: Usage) -> Decimal:
        fresh = max(0, usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens)
        millionths = (
            fresh * self.input
            + usage.cached_tokens * self.cached
            + usage.cache_write_tokens * self.cache_write
            + usage.output_tokens * self.output
        )
        return millionths / _MILLION


def priced(usage: Usage, model: str, price: Price | None = None) -> Usage:
    """The usage of one request with its `cost`: at `price`, or else at the model's list price."""
    if not usage.total_tokens:
        return usage  # The server has not said what it used.
    cost = price.of(usage) if price else _list_cost(usage, model)
    return usage if cost is None else replace(usage, cost=cost)


def has_list_price(model: str) -> bool:
    return _listing(model) is not None


def _list_cost(usage: Usage, model: str) -> Decimal | None:
    listing = _listing(model)
    if listing is None:
        return None
    if flat := _flat_price(model):
        return flat.of(usage)
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=max(usage.input_tokens, usage.cached_tokens + usage.cache_write_tokens),
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        output_tokens=usage.output_tokens,
    )
    return listing.get_prices(datetime.now(UTC)).calc_price(tokens)["total_price"]


@functools.lru_cache(maxsize=256)
def _flat_price(model: str) -> Price | None:
    """Most prices depend on neither the hour nor the prompt's size, and are far quicker to apply."""
    listing = _listing(model)
    if listing is None or isinstance(listing.prices, list) or listing.prices.requests_kcount:
        return None
    listed = listing.prices
    rates = {
        "input": listed.input_mtok or Decimal(0),
        "output": listed.output_mtok or Decimal(0),
        "cached": listed.cache_read_mtok,
        "cache_write": listed.cache_write_mtok,
    }
    given = {name: rate for name, rate in rates.items() if rate is not None}
    flat = {name: rate for name, rate in given.items() if isinstance(rate, Decimal)}
    return Price(**flat) if len(flat) == len(given) else None


@functools.lru_cache(maxsize=256)
def _listing(model: str) -> "ModelInfo | None":
    prefix, _, name = model.removeprefix("pydantic-ai:").partition(":")
    if prefix in ("local", "scripted") or not name:
        return None
    import genai_prices  # It takes a tenth of a second, so only those who use a hosted model wait for it.

    # A compatible server may serve any maker's model, so the name alone is tried too.
    for provider in (prefix.removesuffix("-chat"), None):
        try:
            return genai_prices.calc_price(genai_prices.Usage(), name, provider_id=provider).model
        except LookupError:
            continue
    return None
