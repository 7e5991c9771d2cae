"""How a run starts and ends: every failure is one line and an exit status."""

import functools
import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from huetree.cli.console import complain, try_to_start
from huetree.formats.atomic import abandon_writes
from huetree.formats.errors import ImageError
from huetree.jobs.batches.outcomes import explain, naming_the_file

FAILED, BAD_USAGE, INTERRUPTED = 1, 2, 130
# Windows lets Ctrl-C through only between waits.
WAIT_SECONDS = 0.1
# Each of these cleans up first. No system has them all.
ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")

_leaving = threading.Lock()


@contextmanager
def own_process() -> Iterator[None]:
    """Settings for a process that is ours alone, made before NumPy is imported."""
    # Nothing here multiplies large matrices, and starting their threads takes time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and little garbage.
    gc.set_threshold(200_000)
    for name in ENDING_SIGNALS:
        # What the caller ignores, as nohup does, stays ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: _leave_at_once())
    for stream in ("stdin", "stdout", "stderr"):
        if getattr(sys, stream) is None:  # the caller has closed it
            setattr(sys, stream, Path(os.devnull).open("r+"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    yield
    # The last collection, as Python exits, would take a tenth of a short run.
    gc.freeze()


def leave_without_teardown(status: int) -> None:
    """End the process. Freeing each module and array first would take a tenth of a short run."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)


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
        # Python would show a warning for the first file only. Files are often read twice, though.
        warnings.simplefilter("always", UserWarning, append=True)
        once = functools.cache(complain)
        warnings.showwarning = lambda text, *_: once(f"warning: {naming_the_file(str(text))}")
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
        complain(explain(error))
        return FAILED
    except ValueError as error:
        complain(explain(error))
        return BAD_USAGE


def _drop_standard_output() -> None:
    """Keep Python from failing a second time, as it flushes on its way out."""
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _leave_at_once() -> None:
    # A closing terminal sends its signal more than once.
    if _leaving.acquire(blocking=False):
        abandon_writes()
        complain("interrupted")
        os._exit(INTERRUPTED)
