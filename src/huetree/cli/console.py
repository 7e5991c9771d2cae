"""What the user sees: lines on standard error, figures on standard output, a progress bar."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

# Work that ends sooner shows no bar, and does not pay for importing one.
PROGRESS_DELAY_SECONDS = 0.5
CONTROL_CHARACTERS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], "?")

_lock = threading.RLock()
_bars: list[Any] = []


def try_to_start(thread: threading.Thread) -> bool:
    """Start a thread, unless a limit on memory or processes leaves no room for it."""
    try:
        thread.start()
    except RuntimeError:
        return False
    return True


def say(line: str) -> None:
    """Print one line on standard error. Control characters in a file's name stay text."""
    shown = line.translate(CONTROL_CHARACTERS)
    with _lock, suppress(OSError):
        for bar in _bars:
            bar.clear()
        print(shown, file=sys.stderr, flush=True)


def print_json(figures: object) -> None:
    import json

    print(json.dumps(figures, indent=2))


def explain(error: BaseException) -> str:
    """A failure in one line."""
    if isinstance(error, MemoryError):
        return "not enough memory: close other programs, or use a smaller image"
    if isinstance(error, BrokenPipeError):
        return "the program that reads the output closed the pipe"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'standard output'}: {error.strerror}"
    return str(error)


def size_text(count: int) -> str:
    """A number of bytes, in thousands or millions."""
    if count < 1000:
        return f"{count} B"
    return f"{count / 1e3:.1f} kB" if count < 1e6 else f"{count / 1e6:.2f} MB"


@contextmanager
def progress(label: str, total: int = 1) -> Iterator[Callable[[], None]]:
    """Show a bar on a terminal while the block runs. Call what it yields after each step."""
    done: list[None] = []
    finished = threading.Event()

    def show() -> None:
        if finished.wait(PROGRESS_DELAY_SECONDS):
            return
        from tqdm import tqdm

        # A single step has no fraction to show, only the time that it has taken.
        layout = "{desc} {elapsed}" if total == 1 else None
        with tqdm(
            desc=label, total=total, initial=len(done), leave=False, bar_format=layout
        ) as bar:
            _bars.append(bar)
            while not finished.wait(0.1):
                with _lock:
                    bar.n = len(done)
                    bar.refresh()
            _bars.remove(bar)

    painter = threading.Thread(target=show, daemon=True)
    if sys.stderr.isatty():
        try_to_start(painter)
    try:
        yield lambda: done.append(None)
    finally:
        finished.set()
        if painter.is_alive():
            painter.join()
