"""Checks of plain arguments, with messages that name the cause and the remedy.

A message writes an option as Python in backticks, such as `force=True`, or starts with "NAME must
be". The commands rewrite both as flags.
"""

from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import TypeVar

Choice = TypeVar("Choice")


def check_choice(name: str, value: Choice, choices: Collection[Choice]) -> Choice:
    """Return `value` if it is one of `choices`."""
    if not isinstance(value, str | Integral | None) or value not in choices:
        listed = ", ".join(repr(choice) for choice in choices)
        raise ValueError(f"{name} must be one of {listed}, not {value!r}")
    return value


def check_integer(name: str, value: object, least: int, most: int | None = None) -> int:
    """Return `value` as an int if it is a whole number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    _check_range(name, int(value), least, most)
    return int(value)


def check_number(name: str, value: object, least: float, most: float | None = None) -> float:
    """Return `value` as a float if it is a number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    _check_range(name, float(value), least, most)
    return float(value)


def check_threads(threads: object) -> int | None:
    """Return a thread count, or None for all cores."""
    return None if threads is None else check_integer("threads", threads, 1)


def check_used(given: Iterable[str], used: Collection[str], reason: str) -> None:
    """Refuse the options that were `given` and, for this `reason`, would have no effect."""
    if idle := [f"`{name}`" for name in given if name not in used]:
        raise ValueError(f"{reason}: drop {', '.join(idle)}")


def _check_range(name: str, value: float, least: float, most: float | None) -> None:
    if most is None and not least <= value < float("inf"):
        raise ValueError(f"{name} must be at least {least}, not {value}")
    if most is not None and not least <= value <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {value}")
