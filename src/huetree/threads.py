"""Spreading kernels over threads.

Work is cut by the size of the input, never by the number of threads, so any number gives the same
bytes. Threads live for one call, which makes it safe to fork and to call from other threads.
"""

import os
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
Block = tuple[slice, slice]

# A block of this many float64 stays in cache.
VALUES_PER_BLOCK = 1 << 17


def available_cores() -> int:
    """The number of cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def spans(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into near-equal slices of at most `size`."""
    count = -(-length // max(size, 1))
    return [slice(length * part // count, length * (part + 1) // count) for part in range(count)]


def try_to_start(thread: threading.Thread) -> bool:
    """Start a thread, unless a limit on memory or processes leaves no room for it."""
    try:
        thread.start()
    except RuntimeError:
        return False
    return True


def blocks(shape: tuple[int, ...]) -> list[Block]:
    """Cut an `(H, W)` or `(H, W, C)` image into runs of rows, or very long rows into pieces."""
    pixels = VALUES_PER_BLOCK // (shape[2] if len(shape) > 2 else 1)
    rows, columns = spans(shape[0], pixels // shape[1]), spans(shape[1], pixels)
    return [(ys, xs) for ys in rows for xs in columns]


def spread(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], threads: int | None
) -> list[Outcome]:
    """Return `[work(task) for task in tasks]`, computed on up to `threads` threads (None: all).

    The caller's thread works too, so Ctrl-C is seen after one task: keep tasks short.
    """
    outcomes: dict[int, Outcome] = {}
    failures: list[BaseException] = []
    waiting = iter(range(len(tasks)))

    def drain() -> None:
        try:
            for number in waiting:
                if failures:
                    return
                outcomes[number] = work(tasks[number])
        except BaseException as failure:
            failures.append(failure)

    count = min(threads or available_cores(), len(tasks))
    helpers = [threading.Thread(target=drain, daemon=True) for _ in range(count - 1)]
    helpers = [helper for helper in helpers if try_to_start(helper)]
    drain()
    for helper in helpers:
        helper.join()
    if failures:
        raise failures[0]
    return [outcomes[number] for number in range(len(tasks))]
