"""Numbers as people type them into a field, and as the fields show them."""

import math
import re
from collections.abc import Iterable

from hela.errors import InputError
from hela.spectra.cells import parse_measurement

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def number(text: str, what: str) -> float:
    return _matched(rf"({_NUMBER})", text, f"{what} must be a number")[0]


def whole(text: str, what: str) -> int:
    return int(_matched(r"(\d{1,15})", re.sub(r"[ ,](?=\d{3}\b)", "", text), f"{what} must be a whole number")[0])


def measurement(text: str, what: str) -> list[float]:
    """A value, and its error if one follows."""
    value, error = parse_measurement(text, what)
    return [value] if error is None else [value, error]


def span(text: str, what: str) -> tuple[float, float]:
    pattern = rf"({_NUMBER})(?:\s*(?:to|[–:]|[-,]\s)\s*|-|\s+)({_NUMBER})(?:\s*[uµμ]m)?"
    low, high = _matched(pattern, text, f"{what} must be two numbers, such as 1.2 to 2.4")
    if low >= high:
        raise InputError(f"{what} {low:g} to {high:g} is empty. Give the lower end first.")
    return low, high


def numbers(text: str, what: str) -> float | tuple[float, ...]:
    found = tuple(number(word, what) for word in re.split(r"\s*(?:to|[;:–]|,\s|\s)\s*", text.strip()))
    return found if len(found) > 1 else found[0]


def prior(text: str, what: str) -> float | tuple[float, float] | None:
    if text.strip().lower() == "follow":
        return None
    return number(text, what) if re.fullmatch(_NUMBER, _plain(text)) else span(text, what)


def written(value: object) -> str:
    """What reads back as `value`."""
    if isinstance(value, str):
        return value
    if isinstance(value, Iterable):
        words = list(map(written, value))
        return (" to " if len(words) == 2 else " ").join(words)
    return "follow" if value is None else str(value).removesuffix(".0")


def _plain(text: str) -> str:
    return text.strip().replace("−", "-")


def _matched(pattern: str, text: str, demand: str) -> list[float]:
    match = re.fullmatch(pattern, _plain(text)[:200])
    found = [float(group) for group in match.groups() if group] if match else []
    if not found or not all(map(math.isfinite, found)):
        raise InputError(f"{demand}, not “{text[:40]}”." + " Write decimals with a point." * ("," in text))
    return found
