"""Telling a caller how far a long job has come, without handing a callback down every call.

A public function wraps its work in `reporting(progress)`. Code beneath it marks its long steps
with `stage(share)` or `spread(..., share=)`, and a long loop calls `advance`. A share is always
one of what is left of the enclosing stage, so no step needs to know who called it, and a loop of
unknown length never runs past its end. Where nobody listens, all of these do nothing.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, TypeAlias

# It is called on the caller's thread with the share done, and cancels the job by raising.
Progress: TypeAlias = Callable[[float], object]

# A report is due after so much of the work or, so that it can cancel, after so many seconds.
LEAST_STEP = 0.005
LONGEST_SILENCE = 0.1


class Share(float):
    """A share of the work, with words for the step at hand, such as "frame 7 of 80"."""

    step = ""

    @classmethod
    def at(cls, done: float, step: str) -> "Share":
        share = cls(done)
        share.step = step
        return share


class _Listener:
    done = told = told_at = 0.0
    cancellation: BaseException | None = None
    step = ""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress

    def reach(self, done: float) -> None:
        self.done = max(self.done, done)
        is_due = time.monotonic() - self.told_at >= LONGEST_SILENCE
        # Only the end of the whole job is reported as 1.
        if is_due or self.done - self.told >= LEAST_STEP:
            self.tell(min(self.done, 1 - LEAST_STEP))

    def tell(self, share: float) -> None:
        self.told, self.told_at = self.done, time.monotonic()
        try:
            with _entered(None):  # The callback may start jobs of its own.
                self.progress(Share.at(share, self.step))
        except BaseException as cancellation:
            self.cancellation = cancellation
            raise


# The listener, and where the current stage starts and ends. Other threads see None.
_Stage: TypeAlias = tuple[_Listener, float, float]
_stage: ContextVar[_Stage | None] = ContextVar("stage", default=None)
# On a small image, a generator for each stage would take a tenth of the time.
_UNHEARD = nullcontext()


def reporting(progress: Progress | None) -> AbstractContextManager[None]:
    """Report the block to `progress`, from 0 to 1. With None, it is part of any enclosing job."""
    return _UNHEARD if progress is None else _reported(progress)


def stage(share: float) -> AbstractContextManager[None]:
    """Give the block this share of what is left of the enclosing stage."""
    current = _stage.get()
    return _UNHEARD if current is None else _staged(current, share)


def advance(share: float = 0.0, step: str = "") -> None:
    """Say that this share of the current stage is done. Any call is a chance to cancel."""
    if current := _stage.get():
        listener, start, end = current
        listener.step = step or listener.step
        listener.reach(start + share * (end - start))


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a step from one share to another, where threads other than this report."""
    return lambda share: progress(start + share * (end - start))


def is_heard() -> bool:
    """Whether anyone listens to the progress of this thread."""
    return _stage.get() is not None


def silently(call: Callable[..., Any], *arguments: object) -> Any:
    """Make a call that is no part of any stage."""
    with _entered(None):
        return call(*arguments)


@contextmanager
def _reported(progress: Progress) -> Iterator[None]:
    if not callable(progress):
        raise TypeError(f"progress must be a function of the share done, not {progress!r}")
    listener = _Listener(progress)
    listener.tell(0.0)
    try:
        with _entered((listener, 0.0, 1.0)):
            yield
    finally:
        # Code on the way may have taken it for a fault of its own.
        if listener.cancellation:
            raise listener.cancellation from None
    listener.tell(1.0)


@contextmanager
def _staged(current: _Stage, share: float) -> Iterator[None]:
    listener, _, end = current
    with _entered((listener, listener.done, listener.done + share * (end - listener.done))):
        yield
        advance(1.0)


@contextmanager
def _entered(current: _Stage | None) -> Iterator[None]:
    token = _stage.set(current)
    try:
        yield
    finally:
        _stage.reset(token)
