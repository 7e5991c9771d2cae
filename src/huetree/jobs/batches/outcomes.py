"""What became of each file of a batch."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias


class Outcome(NamedTuple):
    """One file: its `output` and `figures`, or else an `error`, or why it was `skipped`."""

    input: str
    output: str | None = None
    figures: Mapping[str, Any] = {}
    error: str | None = None
    skipped: str | None = None


# Is called with each outcome as soon as it is known, from any thread.
Report: TypeAlias = Callable[[Outcome], object]
# Is called with the share of the work that is done, and cancels by raising.
Progress: TypeAlias = Callable[[float], object]


def ignore(_: object) -> None:
    """The default for a `Report` or a `Progress`."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The progress of the part of the work that runs from one share of it to another."""
    return lambda share: progress(start + share * (end - start))


def explain(error: BaseException) -> str:
    """A failure in one line."""
    if isinstance(error, MemoryError):
        return "not enough memory: close other programs, or use a smaller image"
    if isinstance(error, BrokenPipeError):
        return "the program that reads the output closed the pipe"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'standard output'}: {error.strerror}"
    if isinstance(error, ValueError | OSError | ImportError):
        return str(error)
    return f"an unexpected {type(error).__name__}: {error}"


def failure(name: str, error: Exception) -> Outcome:
    """The outcome of an input that failed, with a message that names a file."""
    message = explain(error)
    if not isinstance(error, OSError) and not message.startswith(name):
        message = f"{name}: {message}"
    return Outcome(name, error=message)
