"""Running the tasks of a batch: in parallel, within memory, and on past a bad file."""

import io
import stat
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from huetree.core.checks import check_threads
from huetree.core.progress import Progress, reporting
from huetree.core.threads import available_cores, spread
from huetree.formats.atomic import made_from, write_atomically
from huetree.formats.reading import open_image
from huetree.jobs.batches.inputs import STANDARD_STREAM, Input
from huetree.jobs.batches.outcomes import Outcome, Report, failure, working_on
from huetree.jobs.batches.outputs import check_outputs, output_folder, write_output
from huetree.jobs.batches.tasks import Job, Make, Product, Task, check_is_result, holds, mark_result
from huetree.jobs.batches.walks.listing import Listing

# Files run side by side while they have this many pixels in all. A larger one runs alone.
PIXELS_AT_ONCE = 32_000_000
# A smaller file gains little from threads of its own, when other files can use the cores.
PIXELS_FOR_THREADS = 4_000_000


class Runner(NamedTuple):
    """The options that all batches share."""

    force: bool
    scheduler: str | None
    threads: int | None
    report: Report
    progress: Progress

    def run(
        self, job: Job, tasks: Sequence[Task], listing: Listing, output: str | None
    ) -> list[Outcome]:
        """Do the tasks. Return their outcomes in order, and then those of what was skipped."""
        folder = output_folder(listing.names, output)
        make: Make = job.make
        at_once, pixels = check_threads(self.threads), PIXELS_AT_ONCE
        with ExitStack() as stack:
            if self.scheduler is not None:
                from huetree.jobs.batches.running.workers import on_cluster

                make, capacity = stack.enter_context(on_cluster(self.scheduler, job))
                at_once = min(at_once or capacity, capacity)
                pixels *= at_once
            if folder and listing.folders:
                from huetree.jobs.batches.running.folders import copy_links, mirrored

                stack.enter_context(mirrored(listing, folder, as_copy=job.makes_copies))
            keep_all = job.makes_copies and folder is not None
            outcomes = self._run(job, make, tasks, keep_all, at_once, _Budget(pixels))
            links = []
            if folder and listing.folders and job.makes_copies:
                links = copy_links(listing, folder, self.force)
        for outcome in links:
            self.report(outcome)
        return [*outcomes, *links, *listing.report_skipped(self.report)]

    def _run(
        self,
        job: Job,
        make: Make,
        tasks: Sequence[Task],
        keep_all: bool,
        at_once: int | None,
        budget: "_Budget",
    ) -> list[Outcome]:
        ready = [job.pass_through(task) for task in tasks]
        sizes = [
            0 if product or len(tasks) == 1 else _pixels_of(task.input, job.page)
            for task, product in zip(tasks, ready, strict=True)
        ]
        crowded = ready.count(None) >= (self.threads or available_cores())
        store = partial(_store, job=job, force=self.force)
        outcomes: dict[int, Outcome] = {}
        is_lone = len(tasks) == 1 and job.reports_progress

        def produce(task: Task, product: Product | None, size: int) -> Outcome:
            if task.refusal:
                raise ValueError(task.refusal)
            if not (job.replaces or job.only_checks):
                check_outputs([task.output], self.force)
            before = _state_of(task.input.name) if task.in_place and not product else None
            threads = 1 if crowded and size < PIXELS_FOR_THREADS else self.threads
            # An oversized file is refused here, and not first sent to a worker.
            work = job.make if size > job.max_pixels else make
            try:
                # A lone file reports its own progress.
                with budget.taking(size), reporting(self.progress if is_lone else None):
                    data, figures = product or work(task, threads)
            except Exception as error:
                if not keep_all or task.in_place or not Path(task.input.name).is_file():
                    raise
                # The copy of a site should be whole, even where the site is broken.
                data, remark = job.salvage(task)
                store(task, data)
                message = f"{failure(task.input.name, error).error} ({remark})"
                return Outcome(task.input.name, task.output, error=message)
            with data if isinstance(data, io.IOBase) else nullcontext():
                if job.only_checks:
                    return Outcome(task.input.name, None, figures)
                if before and data is not None and before != _state_of(task.input.name):
                    raise ValueError("another program changed it meanwhile, so it is left alone")
                store(task, data)
            return Outcome(task.input.name, task.output, figures)

        def attempt(number: int) -> None:
            task = tasks[number]
            try:
                with working_on(task.input.name):
                    outcomes[number] = produce(task, ready[number], sizes[number])
            except Exception as error:
                if task.output == STANDARD_STREAM and isinstance(error, OSError):
                    raise
                outcomes[number] = failure(task.input.name, error)
            self.report(outcomes[number])
            self.progress(len(outcomes) / len(tasks))

        # The largest go first, so that no core waits for one of them at the end.
        spread(attempt, sorted(range(len(tasks)), key=lambda number: -sizes[number]), at_once)
        return [outcomes[number] for number in range(len(tasks))]


def _store(task: Task, data: bytes | IO[bytes] | None, job: Job, force: bool) -> None:
    """Write a task's output. With no `data`, stream its input there."""
    source = Path(task.input.name)
    # A file that is replaced by itself would lose its date and its hard links.
    if task.in_place and (data is None or holds(source, data)):
        return
    if job.replaces and not force and not source.stat().st_mode & stat.S_IWUSR:
        raise ValueError("it is read-only: add `force=True` to replace it")
    with made_from([task.input.origin()], force=force or job.replaces, as_copy=job.makes_copies):
        if data is None:
            Path(task.output).parent.mkdir(parents=True, exist_ok=True)
            with source.open("rb") as file:
                write_atomically(task.output, file)
            return
        if task.derived and task.input.in_folder:
            check_is_result(task, data)
        write_output(task.output, data)
        if task.derived:
            mark_result(task.output)


def _state_of(name: str) -> tuple[int, int, int] | None:
    """What changes when a file is saved."""
    with suppress(OSError):
        status = Path(name).stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def _pixels_of(item: Input, page: int | None) -> int:
    try:
        with open_image(item.source()) as file:
            return int(file.pixel_count(page if page and page < file.decoder.count else None))
    except Exception:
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
