"""Shrinking files and folders."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from huetree.core.checks import check_choice, check_number
from huetree.formats.atomic import PathLike
from huetree.formats.metadata.privacy import DAMAGED, UnsafeEditError
from huetree.formats.metadata.raw import has_raw_signature
from huetree.formats.metadata.stripping import STRIPS, Strip, strip_metadata, unedited_kind
from huetree.formats.reading import MAX_PIXELS, identify, open_image
from huetree.formats.writing import FORMATS
from huetree.jobs.batches.inputs import (
    STANDARD_STREAM,
    Input,
    Paths,
    is_image,
    names_of,
    signature_of,
)
from huetree.jobs.batches.outcomes import Outcome, Progress, Report, ignore
from huetree.jobs.batches.outputs import output_folder
from huetree.jobs.batches.running import Runner
from huetree.jobs.batches.tasks import Job, Product, Task, plan
from huetree.jobs.batches.walks.ignore_rules import Exclude
from huetree.jobs.batches.walks.listing import Listing
from huetree.jobs.shrink import shrink
from huetree.shrinking.shrunk import Shrunk
from huetree.shrinking.smallest import left_alone

# Enough for a phone's photo. A larger file that has failed is streamed, and so not stripped.
MOST_SALVAGED_BYTES = 16_000_000


def shrink_files(
    inputs: Paths,
    output: PathLike | None = None,
    *,
    quality: float = 80,
    strip: Strip | None = None,
    exclude: Exclude = (),
    force: bool = False,
    max_pixels: int = MAX_PIXELS,
    scheduler: str | None = None,
    threads: int | None = None,
    report: Report = ignore,
    progress: Progress = ignore,
) -> list[Outcome]:
    """Do what `huetree shrink` does: `shrink` each image, and copy the rest of a folder.

    `strip=None` keeps all metadata of a file that is replaced in place, and is "location" for a
    copy. The other arguments are those of `shrink` and `quantize_files`.
    """
    job = _Shrink(quality, strip, max_pixels)
    names, target = names_of(inputs), None if output is None else os.fspath(output)
    folder = output_folder(names, target)
    listing = Listing(names, target, exclude, everything=folder is not None)
    if target and target != STANDARD_STREAM and folder is None:
        _check_same_format(listing.files[0], Path(target).suffix)
    tasks = plan(listing, target, "-small", lambda item: item.relative.suffix)
    return Runner(force, scheduler, threads, report, progress).run(job, tasks, listing, target)


class _Shrink(Job):
    makes_copies = True

    def __init__(self, quality: float, strip: Strip | None, max_pixels: int) -> None:
        super().__init__(max_pixels)
        self.quality = check_number("quality", quality, 0, 100)
        self.strip = check_choice("strip", strip, (*STRIPS, None))

    def make(self, task: Task, threads: int | None) -> Product:
        result = shrink(
            task.input.source(),
            quality=self.quality,
            strip=self._strip_for(task),
            max_pixels=self.max_pixels,
            threads=threads,
        )
        return result, _figures(task.input.size(), len(result), result)

    def pass_through(self, task: Task) -> Product | None:
        item, path = task.input, Path(task.input.name)
        if not item.in_folder or is_image(path, raw=True):
            return None
        start, result = signature_of(path), Shrunk(b"")
        if has_raw_signature(start):
            return None
        if (kind := unedited_kind(start)) and (strip := self._strip_for(task)) != "none":
            result = left_alone(b"", f"huetree does not edit {kind}", strip)
        with suppress(OSError):
            return None, _figures(item.size(), item.size(), result)
        return None

    def salvage(self, task: Task) -> tuple[bytes | None, str]:
        # Stripping needs no decoder, so it often works where the pixels are beyond reach.
        if task.input.size() <= MOST_SALVAGED_BYTES:
            data = Path(task.input.name).read_bytes()
            with suppress(UnsafeEditError):
                data, removed = strip_metadata(data, identify(data) or "", self._strip_for(task))
                if kinds := [kind for kind in removed if kind != DAMAGED]:
                    return data, f"copied without its {', '.join(kinds)}"
                return None, "copied as it is"
        return super().salvage(task)

    def _strip_for(self, task: Task) -> Strip:
        return self.strip or ("none" if task.in_place else "location")


def _figures(before: int, after: int, result: Shrunk) -> dict[str, Any]:
    return {
        "input_bytes": before,
        "output_bytes": after,
        "how": result.how,
        "colors": result.colors,
        "score": round(result.score, 1),
        "removed": list(result.removed),
        "note": result.note,
    }


def _check_same_format(item: Input, suffix: str) -> None:
    if suffix.lower() == item.relative.suffix.lower():
        return
    with open_image(item.source()) as file:
        names = {file.format, ""}
    name = suffix.lower()[1:]
    if (
        name not in names
        and (FORMATS | dict.fromkeys(("jpg", "jpe", "jfif"), "jpeg")).get(name) != file.format
    ):
        raise ValueError(
            f"shrink keeps the format, here {file.format.upper()}, so it cannot write {suffix}: "
            "`ht.quantize` converts"
        )
