"""How a run starts and ends: every failure is one line and an exit status."""

import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from huetree.cli.console import explain, say, try_to_start
from huetree.formats.atomic import UNFINISHED
from huetree.formats.errors import ImageError

FAILED, BAD_USAGE, INTERRUPTED = 1, 2, 130
# Windows lets Ctrl-C through only between waits.
WAIT_SECONDS = 0.1


@contextmanager
def own_process() -> Iterator[None]:
    """Settings for a process that is ours alone, made before NumPy is imported."""
    # Nothing here multiplies large matrices, and starting their threads takes time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and little garbage.
    gc.set_threshold(200_000)
    # A request to terminate cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in ("stdin", "stdout", "stderr"):
        if getattr(sys, stream) is None:  # the caller has closed it
            setattr(sys, stream, Path(os.devnull).open("r+"))  # noqa: SIM115
    yield
    # The last collection, as Python exits, would take a tenth of a short run.
    gc.freeze()


def guarded(command: Callable[[], int]) -> int:
    """Run `command` on a thread, so that Ctrl-C is heard even in the middle of a kernel."""
    outcome: list[int | BaseException] = []

    def work() -> None:
        try:
            outcome.append(_status_of(command))
        except BaseException as bug:
            outcome.append(bug)

    worker = threading.Thread(target=work, daemon=True)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: say(f"huetree: warning: {message}")
        try:
            if not try_to_start(worker):
                work()
            while worker.is_alive():
                worker.join(WAIT_SECONDS)
        except KeyboardInterrupt:
            _leave_at_once()
    if isinstance(outcome[0], BaseException):
        raise outcome[0]
    return outcome[0]


def _status_of(command: Callable[[], int]) -> int:
    try:
        try:
            return command()
        finally:
            sys.stdout.flush()
    except SystemExit as leaving:
        return int(leaving.code or 0)
    except (ImageError, OSError, MemoryError, ImportError) as error:
        if isinstance(error, OSError) and error.filename is None:
            _drop_standard_output()
        say(f"huetree: {explain(error)}")
        return FAILED
    except ValueError as error:
        say(f"huetree: {explain(error)}")
        return BAD_USAGE


def _drop_standard_output() -> None:
    """Keep Python from failing a second time, as it flushes on its way out."""
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _leave_at_once() -> None:
    say("huetree: interrupted")
    for temporary in list(UNFINISHED):
        temporary.unlink(missing_ok=True)
    os._exit(INTERRUPTED)
