"""Money is integer cents except where people read or type it. A call to a model is priced in millionths."""

import re
from decimal import Decimal

from turkseq.base.errors import InputError

MILLIONTHS_IN_A_CENT = 10_000

_AMOUNT = re.compile(r"(?=\.?[0-9])([0-9]{0,9})(?:\.([0-9]{0,2})0*)?")


def parse_cents(amount: str | int | Decimal, name: str) -> int:
    """Read an amount such as "0.05". `name` says where it came from, for the error."""
    match = _AMOUNT.fullmatch(str(amount).strip().removeprefix("$"))
    if match is None:
        raise InputError(
            f'{name}: {str(amount)!r} is not an amount in whole cents; write it like "0.05" or "1200.00"'
        )
    return int(match[1] or 0) * 100 + int((match[2] or "").ljust(2, "0"))


def format_cents(cents: int) -> str:
    units, rest = divmod(abs(cents), 100)
    return f"{'-' if cents < 0 else ''}{units}.{rest:02}"


def as_amount(cents: int) -> Decimal:
    """For results, where it prints as `format_cents` does."""
    return Decimal(format_cents(cents))


def cents_for(millionths: int) -> int:
    """Rounded up."""
    return -(-millionths // MILLIONTHS_IN_A_CENT)
