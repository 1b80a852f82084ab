"""Numbers as people type them."""

import math
import re

_LOWERED = str.maketrans("⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹−–", "-+0123456789--")
_RAISED = re.compile("[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_GROUPED = r"[1-9]\d{0,2}(?:[,\s]\d{3})+(?:\.\d*)?"
_FACTOR = re.compile(
    rf"(?P<sign>[-+]?)\s*(?:(?P<grouped>{_GROUPED})|(?P<plain>(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?))"
    r"(?:\s*\^\s*(?P<power>[-+]?\d+))?"
)
_LONGEST = 100


def _factor(text: str) -> float:
    if not (match := _FACTOR.fullmatch(text.strip())):
        return math.nan
    digits = re.sub(r"[,\s]", "", match["grouped"]) if match["grouped"] else match["plain"].replace(",", ".")
    size = float(digits) ** int(match["power"] or 1)
    return -size if match["sign"] == "-" else size


def read_number(text: str) -> float | None:
    """The finite number that the whole of `text` stands for, or None.

    It may be a product or a fraction, and may have a power of ten as the page writes it. A comma marks decimals,
    except where it groups thousands as the page does.

    Examples
    --------
    >>> [read_number(text) for text in ("0,5", "12,500", "3 / 4", "2×10³", "0.5 or 1")]
    [0.5, 12500.0, 0.75, 2000.0, None]
    """
    if len(text) > _LONGEST:
        return None
    text = _RAISED.sub(r"^\g<0>", text).translate(_LOWERED).lower()
    first, *rest = re.split("([x×*·/])", text)
    try:
        value = _factor(first)
        for operator, factor in zip(rest[::2], rest[1::2], strict=True):
            value = value / _factor(factor) if operator == "/" else value * _factor(factor)
    except (OverflowError, ZeroDivisionError):
        return None
    return float(f"{value:.15g}") if math.isfinite(value) else None
