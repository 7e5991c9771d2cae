"""Quantizing files and folders."""

import os
import re
from typing import Any

from huetree.core.progress import Progress, part_of
from huetree.formats.atomic import PathLike
from huetree.formats.devices import DEVICE_FORMATS
from huetree.formats.reading import MAX_PIXELS
from huetree.jobs.batches.inputs import Input, Paths, identity, names_of
from huetree.jobs.batches.outcomes import Outcome, Report, ignore
from huetree.jobs.batches.outputs import named_format, output_folder
from huetree.jobs.batches.quantize_job import QuantizeJob
from huetree.jobs.batches.running.runner import Runner
from huetree.jobs.batches.tasks import plan
from huetree.jobs.batches.walks.exclusions import Exclude
from huetree.jobs.batches.walks.listing import Listing
from huetree.palettes.palette import PaletteLike

# The share of a run that fitting a shared palette takes, roughly.
FITTING_SHARE = 0.3


def quantize_files(
    inputs: Paths,
    output: PathLike | None = None,
    *,
    format: str | None = None,
    shared: bool = False,
    join: bool = False,
    palette: PaletteLike | None = None,
    page: int | None = None,
    exclude: Exclude = (),
    force: bool = False,
    max_pixels: int = MAX_PIXELS,
    scheduler: str | None = None,
    threads: int | None = None,
    report: Report = ignore,
    progress: Progress = ignore,
    **options: Any,
) -> list[Outcome]:
    """Do what `huetree quantize` does, and return an `Outcome` for each file.

    A bad file does not raise: its outcome has an `error`, and the others are done.

    Args:
        inputs: one path or many, of images, animations, videos and folders, or "-" for a pipe.
        output: a file, a folder or "-". With None, each result goes beside its input.
        format: for outputs without a given name. None is PNG, but an animation keeps its format,
            a video becomes a GIF and a GeoTIFF stays one.
        shared: fit one palette to all inputs.
        join: the inputs are the frames of one animation, in the order of their numbers.
        palette: use these colours as they are, as `remap` does.
        exclude: git's patterns for what to leave out. "!*" takes back all that git ignores.
        force: replace existing files.
        scheduler: the address of a Dask cluster to run on.
        report: is called with each outcome as soon as it is known, from any thread.
        progress: is called with the share that is done, and cancels by raising.
        options: those of `quantize`, such as `colors`. `effort` also holds for compression.
            `resize` and `background` work as in `resize`, `nominal` as in `Indexed.with_nominal`,
            and `bits`, `bit_order` and `order` as in `Indexed.save`. For animations, there are
            also `fps`, `start`, `duration`, `max_size` and `palettes`.
    """
    names, target = names_of(inputs), None if output is None else os.fspath(output)
    frames = Listing(names if join else [], None, exclude)
    joined = _frames_in_order(frames, target, shared) if join else []
    names = [joined[0].name] if joined else names
    settled = named_format(None if output_folder(names, target) else target, format, DEVICE_FORMATS)
    job = QuantizeJob(format, palette, shared, options, max_pixels, page, joined)
    job.check_format(settled)

    listing = Listing(names, target, exclude)
    listing.skipped = frames.skipped or listing.skipped
    tasks = plan(listing, target, f"-{job.count}-colors", lambda item: f".{job.extension(item)}")
    if joined:
        tasks = [task._replace(input=joined[0]) for task in tasks]
    if shared:
        tasks = job.share_palette(tasks, threads, part_of(progress, 0, FITTING_SHARE))
        progress = part_of(progress, FITTING_SHARE, 1)
    return Runner(force, scheduler, threads, report, progress).run(job, tasks, listing, target)


def _frames_in_order(listing: Listing, target: str | None, shared: bool) -> list[Input]:
    """The files by name, in which frame9 comes before frame10."""
    if shared or any(item.piped for item in listing.files):
        raise ValueError("`join` makes one animation of files, and takes no pipe and no `shared`")
    if target and identity(target) in {identity(item.name) for item in listing.files}:
        raise ValueError(f"{target} is among the frames to join: move it, or name another output")

    def numbered(item: Input) -> list[Any]:
        parts = re.split(r"(\d+)", item.name)
        return [int(part) if place % 2 else part for place, part in enumerate(parts)]

    return sorted(listing.require_files(), key=numbered)
