"""What the user sees: lines on standard error, figures on standard output, a progress bar."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from huetree.cli.wording import with_flags

# Work that ends sooner shows no bar, and does not pay for importing one.
PROGRESS_DELAY_SECONDS = 0.5
ELAPSED_ONLY = "{desc} {elapsed}{postfix}"
WITH_SHARE = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
CONTROL_CHARACTERS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], "?")

_lock = threading.RLock()
_bars: list[Any] = []
# Those of the command that is running.
flags: set[str] = set()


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


def in_flags(message: str) -> str:
    """A message of the library, with the running command's flags in place of arguments."""
    return with_flags(message, flags)


def complain(message: str) -> None:
    say(f"huetree: {in_flags(message)}")


def print_json(figures: object) -> None:
    import json

    print(json.dumps(figures, indent=2))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def size_text(count: int) -> str:
    """A number of bytes, in thousands or millions."""
    if count < 1000:
        return f"{count} B"
    return f"{count / 1e3:.1f} kB" if count < 1e6 else f"{count / 1e6:.2f} MB"


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Show a bar on a terminal while the block runs. Call what it yields with the share done."""
    done = 0.0
    finished = threading.Event()

    def advance(share: float) -> None:
        nonlocal done
        done = share

    def show() -> None:
        if finished.wait(PROGRESS_DELAY_SECONDS):
            return
        from tqdm import tqdm

        with tqdm(desc=label, total=1, leave=False, bar_format=ELAPSED_ONLY) as bar:
            _bars.append(bar)
            while not finished.wait(0.1):
                with _lock:
                    bar.n, bar.bar_format = done, WITH_SHARE if done else ELAPSED_ONLY
                    bar.set_postfix_str(getattr(done, "step", ""))
            _bars.remove(bar)

    painter = threading.Thread(target=show, daemon=True)
    if sys.stderr.isatty():
        try_to_start(painter)
    try:
        yield advance
    finally:
        finished.set()
        if painter.is_alive():
            painter.join()
