"""The tasks of a batch: each input with an output, so that none replaces what it should not."""

import io
import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

from huetree.core.checks import check_integer
from huetree.core.file_bytes import pieces_of
from huetree.jobs.batches.inputs import STANDARD_STREAM, Input, identity
from huetree.jobs.batches.outputs import output_folder
from huetree.jobs.batches.walks.listing import BY_PATTERN, Listing

# The extended attribute by which a later run knows a result, and that nobody has edited it.
RESULT_MARK = "user.huetree.crc32"


class Task(NamedTuple):
    """One input and where its result goes."""

    input: Input
    output: str
    # Why it cannot run, if that is known beforehand.
    refusal: str | None = None
    # The user did not choose the output's name.
    derived: bool = False
    in_place: bool = False


# A file's bytes or a temporary file of them, or None for the input as it is, and its figures.
Product: TypeAlias = tuple[bytes | IO[bytes] | None, dict[str, Any]]
# From a task and a number of threads to its product.
Make: TypeAlias = Callable[[Task, int | None], Product]


class Job(ABC):
    """What to make of each file. `make` may run on another machine, with only its task's bytes."""

    # Whether the outputs stand for the inputs: they get their modes, and none may be missing.
    makes_copies = False
    # Whether `make` tells how far it has come.
    reports_progress = False
    # Whether the user has asked for inputs to be replaced, or only for their figures.
    replaces = only_checks = False

    def __init__(self, max_pixels: int, page: int | None = None) -> None:
        self.max_pixels = check_integer("max_pixels", max_pixels, 1)
        self.page = None if page is None else check_integer("page", page, 0)

    @abstractmethod
    def make(self, task: Task, threads: int | None) -> Product: ...

    def pass_through(self, task: Task) -> Product | None:
        """The product of a file that needs no work, and so need not be read into memory."""
        return None

    def salvage(self, task: Task) -> tuple[bytes | None, str]:
        """What to copy of a file that failed, with None for all of it, and words for that."""
        return None, "copied with all its metadata"


def plan(
    listing: Listing, output: str | None, ending: str, suffix: Callable[[Input], str]
) -> list[Task]:
    """Name each output: `output`, a file in that folder, or the input's name with `ending`."""
    inputs, folder = listing.files, output_folder(listing.names, output)
    if folder:
        outputs = [str(Path(folder, item.relative.with_suffix(suffix(item)))) for item in inputs]
    else:
        outputs = [output or item.beside(ending + suffix(item)) for item in inputs]
    reads, writes = [identity(item.name) for item in inputs], list(map(identity, outputs))
    # In a folder, a file with a derived name is taken for a result. It is checked before it goes.
    protected = {
        read: item.name
        for read, item in zip(reads, inputs, strict=True)
        if output or not item.in_folder
    }
    # What a pattern has left out is no less the user's own.
    kept = (each.input for each in listing.skipped if output and each.skipped in BY_PATTERN)
    protected |= {identity(name): name for name in kept}
    results, inside = set(writes) - protected.keys(), folder and identity(folder)
    writers: dict[str, tuple[str, Input]] = {}
    tasks = []
    for item, target, read, write in zip(inputs, outputs, reads, writes, strict=True):
        if read in results:
            continue
        refusal, in_place = item.problem, write == read
        if write in protected and not in_place:
            refusal = f"its output would replace the input {protected[write]}"
        elif inside and not Path(write).is_relative_to(inside) and not in_place:
            refusal = f"a link leads its output {target} out of the folder: remove the link"
        elif not refusal and (first := writers.setdefault(write, (read, item)))[1] is not item:
            if first[0] == read:
                continue  # one file by two names
            refusal = f"{first[1].name} has the same output, {target}: rename one of them"
        derived = output is None and target != STANDARD_STREAM
        tasks.append(Task(item, target, refusal, derived, in_place))
    return tasks


def plan_in_place(listing: Listing) -> list[Task]:
    """Make each input its own output."""
    return [Task(item, item.name, item.problem, in_place=True) for item in listing.files]


def mark_result(path: str) -> None:
    if hasattr(os, "setxattr"):
        with suppress(OSError):
            os.setxattr(path, RESULT_MARK, _checksum(Path(path)))


def check_is_result(task: Task, data: bytes | IO[bytes]) -> None:
    """Refuse to put `data` in place of a file that merely has the name of a result."""
    path = Path(task.output)
    if not os.path.lexists(path):
        return
    with suppress(OSError):
        if not path.is_symlink() and holds(path, data):
            return
        marked = hasattr(os, "getxattr") and not path.is_symlink()
        if marked and os.getxattr(path, RESULT_MARK) == _checksum(path):
            return
    raise ValueError(
        f"{task.output} may be a file of your own, and is left alone: "
        f"remove it, or name {task.input.name} as an input to replace it"
    )


def holds(path: Path, data: bytes | IO[bytes]) -> bool:
    """Whether a file has just this content."""
    other = io.BytesIO(data) if isinstance(data, bytes) else data
    with path.open("rb") as file:
        is_same = all(
            mine == theirs for mine, theirs in zip_longest(pieces_of(file), pieces_of(other))
        )
    other.seek(0)
    return is_same


def _checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return b"%08x" % reduce(lambda total, piece: zlib.crc32(piece, total), pieces_of(file), 0)
