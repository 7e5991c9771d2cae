"""Spreading kernels over threads.

Work is cut by the size of the input, never by the number of threads, so any number gives the same
bytes. Threads live for one call, which makes it safe to fork and to call from other threads.
"""

import os
import threading
from _thread import LockType, start_new_thread
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from huetree.core.progress import advance, is_heard, silently, stage

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def available_cores() -> int:
    """The number of cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def spans(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into near-equal slices of at most `size`."""
    if 0 < length <= size:
        return [slice(0, length)]
    count = -(-length // max(size, 1))
    return [slice(length * part // count, length * (part + 1) // count) for part in range(count)]


def spread(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], threads: int | None, share: float = 0.0
) -> list[Outcome]:
    """Return `[work(task) for task in tasks]`, computed on up to `threads` threads (None: all).

    The caller's thread works too, so Ctrl-C is seen after one task: keep tasks short. For
    `progress`, the tasks are a `stage` of this `share`.
    """
    if len(tasks) == 1 and not is_heard():
        return [work(tasks[0])]
    outcomes: dict[int, Outcome] = {}
    failures: list[BaseException] = []
    waiting = iter(range(len(tasks)))

    def drain() -> None:
        try:
            for number in waiting:
                if failures:
                    return
                with stage(0):
                    outcomes[number] = work(tasks[number])
                advance(len(outcomes) / len(tasks))
        except BaseException as failure:
            failures.append(failure)

    def help_out(busy: LockType) -> None:
        if busy.acquire(blocking=False):
            drain()
            busy.release()

    # Unlike a Thread, these are waited for only once they work, so a busy machine costs no time.
    locks = [threading.Lock() for _ in range(min(threads or available_cores(), len(tasks)) - 1)]
    with suppress(RuntimeError):  # no room for another thread
        for lock in locks:
            start_new_thread(help_out, (lock,))
    with stage(share):
        drain()
        for lock in locks:
            lock.acquire()
        if failures:
            raise failures[0]
    return [outcomes[number] for number in range(len(tasks))]


def ahead(items: Iterator[Outcome], threads: int | None) -> Iterator[Outcome]:
    """The items, of which another thread makes the next while the caller uses one."""
    if (threads or available_cores()) == 1:
        yield from items
        return
    from concurrent.futures import ThreadPoolExecutor

    context, end = copy_context(), object()
    with ThreadPoolExecutor(1) as helper:
        # The items see the caller's context, but report no progress from their thread.
        take = partial(context.run, silently, next, items, end)
        coming = helper.submit(take)
        while (item := coming.result()) is not end:
            coming = helper.submit(take)
            yield item
