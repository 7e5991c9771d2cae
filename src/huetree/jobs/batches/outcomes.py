"""What became of each file of a batch."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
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

_current = ContextVar("current input", default="")


def ignore(_: object) -> None:
    """The default for a `Report` or a `Progress`."""


@contextmanager
def working_on(name: str) -> Iterator[None]:
    """Let `naming_the_file` know which input this thread is busy with."""
    before = _current.get()
    _current.set(name)
    try:
        yield
    finally:
        _current.set(before)


def naming_the_file(warning: str) -> str:
    """A warning, led by the name of the input that this thread is busy with, if any."""
    name = _current.get()
    return warning if warning.startswith(name) else f"{name}: {warning}"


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
