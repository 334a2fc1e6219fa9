"""The columns that say what a result cost, from the payments that were recorded with its replies."""

import math
from collections.abc import Sequence
from functools import cache

from safepro.config.model import ModelSpec
from safepro.config.prices import Price
from safepro.records.usage import Payment, Usage
from safepro.store.rows import INTEGER, REAL, TEXT, Row, records, texts
from safepro.utils.locations import DATA
from safepro.utils.text import read_yaml

_PAYMENT = {"reply": TEXT, **dict.fromkeys(Usage.model_fields, INTEGER), "usd": REAL}
PAYMENT_COLUMNS = {"cache_write_tokens": INTEGER, "payments": records(**_PAYMENT)}
LEDGER_COLUMNS = texts("model", "stage") | _PAYMENT


def cost_columns(name: str, spec: ModelSpec, usage: Usage, payments: Sequence[Payment]) -> Row:
    """Return a result's `cost` and `payments`. `name` is what the config calls the model."""
    priced = [with_price(spec, payment) for payment in payments if payment.reply]
    unrecorded = [payment for payment in payments if not payment.reply] if payments else [usage]
    if unrecorded:
        tokens = sum(unrecorded, Usage())
        priced.append(Payment(**tokens.model_dump(), usd=_unrecorded_cost(name, spec, tokens)))
    amounts = [payment.usd for payment in priced if payment.usd is not None]
    cost = math.fsum(amounts) if len(amounts) == len(priced) else None
    return {"cost": cost, "payments": [payment.model_dump() for payment in priced]}


def with_price(spec: ModelSpec | None, payment: Payment) -> Payment:
    """Apply a `price` or `priced_as` that the user gave later to a payment that was made with neither."""
    if payment.usd is None and spec and (spec.price or spec.priced_as):
        return payment.model_copy(update={"usd": spec.cost(payment)})
    return payment


def _unrecorded_cost(name: str, spec: ModelSpec, tokens: Usage) -> float | None:
    """Price tokens as release 0.1.0 did, since it recorded no cost and did not pay today's prices."""
    if price := spec.price or _first_release_prices().get((name, spec.model)):
        return price.cost(tokens)
    return 0.0 if spec.is_local or (tokens == Usage() and spec.has_price) else None


@cache
def _first_release_prices() -> dict[tuple[str, str], Price]:
    entries = read_yaml(DATA / "releases" / "0.1.0" / "prices.yaml")
    return {(name, entry["model"]): Price(**entry["price"]) for name, entry in entries.items()}
