"""Many files at once: in parallel, within memory, and on past a bad one."""

import argparse
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huetree.cli.console import explain, print_json, progress, say
from huetree.cli.files import (
    STANDARD_STREAM,
    Input,
    check_outputs,
    identity,
    is_output_folder,
    write_output,
)
from huetree.core.threads import available_cores, spread
from huetree.formats.atomic import ORDINARY
from huetree.formats.errors import ImageError
from huetree.formats.reading import open_image

# Files run side by side while they have this many pixels in all. A larger one runs alone.
PIXELS_AT_ONCE = 32_000_000
# A smaller file gains little from threads of its own, when other files can use the cores.
PIXELS_FOR_THREADS = 4_000_000


@dataclass(frozen=True)
class Task:
    """One input and where its result goes."""

    input: Input
    output: str
    # Why it cannot run, if that is known beforehand.
    refusal: str | None = None
    # The permissions of a new output.
    mode: int = ORDINARY


@dataclass(frozen=True)
class Product:
    """The bytes to write, the line to show, and the figures for --json."""

    data: bytes
    summary: str
    figures: dict[str, Any]


# From a task and a number of threads to its product.
Make = Callable[[Task, int | None], Product]


def plan(
    inputs: Sequence[Input], args: argparse.Namespace, mark: str, suffix: Callable[[Input], str]
) -> list[Task]:
    """Name each output: `args.output`, a file in that folder, or the input's name with `mark`."""
    if is_output_folder(args):
        paths = [Path(args.output, item.relative.with_suffix(suffix(item))) for item in inputs]
        outputs = [str(path) for path in paths]
    else:
        outputs = [args.output or item.beside(mark + suffix(item)) for item in inputs]
    if STANDARD_STREAM in outputs:
        check_outputs([STANDARD_STREAM], args)
    readers = {identity(item.name): item for item in inputs}
    # In a folder, the results of an earlier run are there to be replaced.
    named = {key for key, item in readers.items() if args.output or item.name in args.inputs}
    written = {identity(output) for output in outputs}
    writers: dict[str, Input] = {}
    tasks = []
    for item, output in zip(inputs, outputs, strict=True):
        if identity(item.name) in written and identity(item.name) not in named:
            continue
        key, refusal = identity(output), item.problem
        if key in named and key != identity(item.name):
            refusal = f"its output would replace the input {readers[key].name}"
        elif key == identity(item.name) and not any(
            Path(key).is_relative_to(identity(name)) for name in args.inputs
        ):
            refusal = f"a link leads it out of the folder, to {key}: name that to replace it"
        elif not refusal and writers.setdefault(key, item) is not item:
            if identity(writers[key].name) == identity(item.name):
                continue  # one file by two names
            refusal = f"{writers[key].name} has the same output, {output}: rename one of them"
        tasks.append(Task(item, output, refusal))
    return tasks


def run_batch(
    tasks: Sequence[Task],
    make: Make,
    args: argparse.Namespace,
    on_bad_image: Callable[[Task], None] = lambda _: None,
) -> list[dict[str, Any]]:
    """Write `make(task, threads)` for each task. A record with "error" stands for a failure.

    `make` may run on another machine, so it touches no file but through the task's input.
    """
    if args.scheduler is None:
        return _run(tasks, make, args, on_bad_image, args.threads, PIXELS_AT_ONCE)
    from huetree.cli.workers import on_cluster

    with on_cluster(args.scheduler, make) as (send, at_once):
        return _run(tasks, send, args, on_bad_image, at_once, at_once * PIXELS_AT_ONCE)


def _run(
    tasks: Sequence[Task],
    make: Make,
    args: argparse.Namespace,
    on_bad_image: Callable[[Task], None],
    at_once: int | None,
    pixels_at_once: int,
) -> list[dict[str, Any]]:
    budget = _Budget(pixels_at_once)
    crowded = len(tasks) >= (args.threads or available_cores())

    def produce(task: Task) -> dict[str, Any]:
        if task.refusal:
            raise ValueError(task.refusal)
        check_outputs([task.output], args)
        alone = not crowded or sizes[task] >= PIXELS_FOR_THREADS
        try:
            with budget.taking(sizes[task]):
                product = make(task, args.threads if alone else 1)
        except ImageError:
            on_bad_image(task)
            raise
        # Again: on a disk that ignores case, another task may have taken the name meanwhile.
        check_outputs([task.output], args)
        if not _is_there(product, task):
            write_output(task.output, product.data, mode=task.mode)
        if not args.quiet:
            say(f"{task.input.name} -> {task.output}: {product.summary}")
        return {"output": task.output, **product.figures}

    def attempt(task: Task) -> dict[str, Any]:
        try:
            return {"input": task.input.name, **produce(task)}
        except (ValueError, OSError, MemoryError) as error:
            if task.output == STANDARD_STREAM and isinstance(error, OSError):
                raise
            return failure(task.input, error)
        finally:
            advance()

    # The largest go first, so that no core waits for one of them at the end.
    sizes = {task: _pixels_of(task.input, args) if len(tasks) > 1 else 0 for task in tasks}
    order = sorted(tasks, key=lambda task: -sizes[task])
    with progress("huetree", len(tasks)) as advance:
        records = dict(zip(order, spread(attempt, order, at_once), strict=True))
    return [records[task] for task in tasks]


def failure(item: Input, error: Exception) -> dict[str, Any]:
    """Report why an input failed, and return its record."""
    message = explain(error)
    if not isinstance(error, OSError) and not message.startswith(item.name):
        message = f"{item.name}: {message}"
    say(f"huetree: {message}")
    return {"input": item.name, "error": message}


def finish(records: Sequence[dict[str, Any]], args: argparse.Namespace) -> int:
    """Print the figures if asked, and return the exit status."""
    failed = sum("error" in record for record in records)
    if failed and len(records) > 1:
        say(f"huetree: {failed} of {len(records)} files failed")
    if args.json:
        print_json(records)
    return 1 if failed else 0


def _is_there(product: Product, task: Task) -> bool:
    """Whether a file would be replaced by itself, and so lose its date, owner and links."""
    in_place = task.output != STANDARD_STREAM and identity(task.output) == identity(task.input.name)
    return in_place and Path(task.output).read_bytes() == product.data


def _pixels_of(item: Input, args: argparse.Namespace) -> int:
    try:
        with open_image(item.source()) as file:
            page = getattr(args, "page", None)
            return file.pixel_count(page if page and page < file.decoder.count else None)
    except ImageError:
        return 0  # The work itself will say what is wrong.


class _Budget:
    """A semaphore whose holders take different amounts."""

    def __init__(self, size: int) -> None:
        self.size = self.free = size
        self.changed = threading.Condition()

    @contextmanager
    def taking(self, amount: int) -> Iterator[None]:
        amount = min(amount, self.size)
        with self.changed:
            self.changed.wait_for(lambda: self.free >= amount)
            self.free -= amount
        try:
            yield
        finally:
            with self.changed:
                self.free += amount
                self.changed.notify_all()
