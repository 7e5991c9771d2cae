"""Shrinking files and folders."""

import io
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from huetree.core.checks import check_choice, check_number, check_used
from huetree.core.file_bytes import FileBytes, spooled
from huetree.core.progress import Progress
from huetree.formats.atomic import PathLike
from huetree.formats.metadata.privacy import DAMAGED, UnsafeEditError
from huetree.formats.metadata.raw import has_raw_signature
from huetree.formats.metadata.stripping import (
    STRIPS,
    Strip,
    strip_file,
    strip_metadata,
    unedited_kind,
)
from huetree.formats.reading import MAX_PIXELS, SIGNATURE_BYTES, identify, open_binary, open_image
from huetree.formats.writing import FORMATS
from huetree.jobs.batches.inputs import (
    STANDARD_STREAM,
    Input,
    Paths,
    identity,
    is_image,
    is_pipe,
    names_of,
    signature_of,
)
from huetree.jobs.batches.outcomes import Outcome, Report, ignore
from huetree.jobs.batches.outputs import output_folder
from huetree.jobs.batches.running.runner import Runner
from huetree.jobs.batches.tasks import Job, Product, Task, plan, plan_in_place
from huetree.jobs.batches.walks.exclusions import Exclude
from huetree.jobs.batches.walks.listing import Listing
from huetree.jobs.shrink import shrink_to_file
from huetree.shrinking.shrunk import Shrunk
from huetree.shrinking.smallest import CONTAINERS, NINE_PATCH_SUFFIX, left_alone

# Enough for a phone's photo. A larger file that has failed is streamed, and so not stripped.
MOST_SALVAGED_BYTES = 16_000_000
# In percent. It lets a file pass that another good compressor or version has made.
CHECK_THRESHOLD = 5
LFS_POINTER = b"version https://git-lfs.github.com/spec/"
LFS_NOTE = "a Git LFS pointer, not the image: fetch it with git lfs pull"


def shrink_files(
    inputs: Paths,
    output: PathLike | None = None,
    *,
    in_place: bool = False,
    check: bool = False,
    threshold: float | None = None,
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

    Args:
        in_place: replace each image by its result. Only a read-only one needs `force`.
        check: write nothing. The figure "shrinkable" says whether `in_place` would change a file.
        threshold: the least saving that counts, in percent. None is 5 to check, and 0 in place.
        strip: None keeps all metadata in place and in a check, and is "location" for a copy.

    The other arguments are those of `shrink` and `quantize_files`.
    """
    names, target = names_of(inputs), None if output is None else os.fspath(output)
    given = {"output": target is not None, "in_place": in_place, "force": force}
    if check:
        check_used(filter(given.get, given), (), "`check` writes nothing")
    elif in_place:
        check_used(filter(given.get, given), ("in_place", "force"), "`in_place` makes no copy")
        if any(map(is_pipe, names)):
            raise ValueError("a pipe cannot be replaced: drop `in_place`")
    elif threshold is not None:
        raise ValueError("`threshold` needs `check` or `in_place`")
    if threshold is None:
        threshold = CHECK_THRESHOLD if check else 0
    job = _Shrink(quality, strip, threshold, max_pixels)
    job.replaces, job.only_checks = in_place, check

    if in_place or check:
        listing = Listing(names, None, exclude, everything=True, in_place=True)
        tasks = plan_in_place(listing)
    else:
        folder = output_folder(names, target)
        listing = Listing(names, target, exclude, everything=folder is not None)
        if target and target != STANDARD_STREAM and folder is None and listing.files:
            _check_same_format(listing.files[0], Path(target).suffix)
        tasks = plan(listing, target, "-small", lambda item: item.relative.suffix)
    return Runner(force, scheduler, threads, report, progress).run(job, tasks, listing, target)


class _Shrink(Job):
    makes_copies = True

    def __init__(
        self, quality: float, strip: Strip | None, threshold: float, max_pixels: int
    ) -> None:
        super().__init__(max_pixels)
        self.quality = check_number("quality", quality, 0, 100)
        self.strip = check_choice("strip", strip, (*STRIPS, None))
        self.threshold = check_number("threshold", threshold, 0, 100)

    def make(self, task: Task, threads: int | None) -> Product:
        item, strip = task.input, self._strip_for(task)
        with open_binary(item.source()) as file:
            start = file.read(SIGNATURE_BYTES)
        if start.startswith(LFS_POINTER):
            raise ValueError(LFS_NOTE)
        if item.ignored and (format := identify(start) or "") in CONTAINERS:
            return self._only_stripped(item, format, strip)
        # A link of another name may lead to one.
        is_nine_patch = identity(item.name).lower().endswith(NINE_PATCH_SUFFIX)
        before = item.size()
        result, account = shrink_to_file(
            item.source(),
            quality=100 if is_nine_patch else self.quality,
            strip=strip,
            max_pixels=self.max_pixels,
            threads=threads,
        )
        after = result.seek(0, io.SEEK_END)
        result.seek(0)
        if 100 * (before - after) < self.threshold * before and not account.removed:
            result.close()
            return self._as_it_is(item, Shrunk(b"", note=account.note))
        return result, self._figures(item, after, account)

    def pass_through(self, task: Task) -> Product | None:
        item, path, strip = task.input, Path(task.input.name), self._strip_for(task)
        # A hook or a script names whatever files have changed, and not only images.
        is_listed = item.in_folder or self.replaces or self.only_checks
        if item.piped or not is_listed or not os.path.isfile(path):  # noqa: PTH113
            return None
        start = signature_of(path)
        if is_image(path, start, raw=True) or has_raw_signature(start):
            if task.in_place and start.startswith(LFS_POINTER):
                return self._as_it_is(item, Shrunk(b"", note=LFS_NOTE))
            # The pixels of other formats stay, so a check need not decode them.
            if not (self.only_checks and strip == "none") or identify(start) in (None, *CONTAINERS):
                return None
        elif strip != "none" and (kind := unedited_kind(start)):
            return self._as_it_is(item, left_alone(b"", f"huetree does not edit {kind}", strip))
        return self._as_it_is(item, Shrunk(b""))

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

    def _only_stripped(self, item: Input, format: str, strip: Strip) -> Product:
        with open_binary(item.source()) as file:
            try:
                data, removed = strip_file(FileBytes(file), format, strip)
            except UnsafeEditError as error:
                return self._as_it_is(item, left_alone(b"", str(error), strip))
            account = Shrunk(b"", "lossless" if removed else "original", removed=removed)
            return spooled(data.pieces()), self._figures(item, len(data), account)

    def _as_it_is(self, item: Input, account: Shrunk) -> Product:
        return None, self._figures(item, item.size(), account)

    def _figures(self, item: Input, after: int, account: Shrunk) -> dict[str, Any]:
        figures = {
            "input_bytes": item.size(),
            "output_bytes": after,
            "how": account.how,
            "colors": account.colors,
            "score": round(account.score, 1),
            "removed": list(account.removed),
            "note": account.note,
        }
        if self.only_checks:
            figures["shrinkable"] = account.how != "original"
        return figures | ({"ignored": True} if item.ignored else {})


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
