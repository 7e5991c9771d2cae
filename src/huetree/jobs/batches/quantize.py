"""Quantizing files and folders."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

from huetree.core.checks import check_choice, check_used
from huetree.core.progress import stage as stage_of_job
from huetree.formats.atomic import PathLike
from huetree.formats.color.profiles import to_srgb
from huetree.formats.devices import DEVICE_FORMATS, Packing
from huetree.formats.picture import Picture
from huetree.formats.reading import (
    MAX_PIXELS,
    SIGNATURE_BYTES,
    identify_video,
    open_binary,
    open_image,
)
from huetree.formats.writing import (
    FORMATS,
    MAX_INDEXED_COLORS,
    choose_format,
)
from huetree.jobs.batches.inputs import STANDARD_STREAM, Input, Paths, identity, names_of
from huetree.jobs.batches.options import checked_options, with_resized_weights
from huetree.jobs.batches.outcomes import Outcome, Progress, Report, ignore, stage
from huetree.jobs.batches.outputs import named_format, output_folder
from huetree.jobs.batches.running import Runner
from huetree.jobs.batches.tasks import Job, Product, Task, plan
from huetree.jobs.batches.walks.ignore_rules import Exclude
from huetree.jobs.batches.walks.listing import Listing
from huetree.jobs.quantize import quantize
from huetree.palettes.indexed import Indexed, nominal_palette
from huetree.palettes.methods.base import EFFORTS
from huetree.palettes.palette import Palette, PaletteLike
from huetree.palettes.transparency import on_or_off

COLORS = 256
# These have no place for a colour profile.
SRGB_FORMATS = ("gif", "bmp")
# What still has an effect when the palette is settled. `effort` goes to the encoder.
WITHOUT_FIT = ("space", "dither", "alpha", "effort", "transparent_first")
# The options that only an animation takes.
MOTION = ("fps", "start", "duration", "max_size", "palettes")
# Those that apply before the palette, and those of the file.
FRAMING, PACKING = ("resize", "background"), ("bits", "bit_order", "order")
# The share of a run that fitting a shared palette takes, roughly.
FITTING_SHARE = 0.3
# And the share of one file that resizing takes.
RESIZING_SHARE = 0.4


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
    job = _Quantize(format, palette, shared, options, max_pixels, page, joined)
    job.packing.check(settled or "png")
    count = job.options.get("colors", COLORS) if job.palette is None else len(job.palette)
    is_binary = options.get("alpha", "binary") == "binary"
    if settled == "gif" and (count > MAX_INDEXED_COLORS or not is_binary):
        raise ValueError("GIF holds 256 colours, with on or off transparency: use PNG or WebP")

    listing = Listing(names, target, exclude)
    listing.skipped = frames.skipped or listing.skipped
    tasks = plan(listing, target, f"-{count}-colors", lambda item: f".{job.extension(item)}")
    if joined:
        tasks = [task._replace(input=joined[0]) for task in tasks]
    if shared:
        tasks = job.share_palette(tasks, threads, stage(progress, 0, FITTING_SHARE))
        progress = stage(progress, FITTING_SHARE, 1)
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

    return sorted(listing.files, key=numbered)


class _Quantize(Job):
    reports_progress = True

    def __init__(
        self,
        format: str | None,
        palette: PaletteLike | None,
        shared: bool,
        options: dict[str, Any],
        max_pixels: int,
        page: int | None,
        joined: list[Input],
    ) -> None:
        super().__init__(max_pixels, page)
        self.format, self.joined = format, joined
        options = dict(options)
        self.motion, self.framing = _taken(options, MOTION), _taken(options, FRAMING)
        self.packing = Packing(**_taken(options, PACKING))
        self.nominal = options.pop("nominal", None)
        if not options.get("transparent_first"):
            options.pop("transparent_first", None)
        if self.framing:
            options = with_resized_weights(options, self.max_pixels, **self.framing)
        if self.motion:
            from huetree.jobs.batches.animations import check_motion

            check_motion(self.motion, options, is_settled=shared or palette is not None)
        self.palette: Palette | None = None
        if palette is not None:
            given = [*options, *["shared"] * shared]
            check_used(given, WITHOUT_FIT, "`palette` is used as it is, with no fit")
            check_choice("alpha", options.get("alpha", "soft"), ("soft", "binary"))
            check_choice("effort", options.get("effort", "normal"), EFFORTS)
            self.palette = palette if isinstance(palette, Palette) else Palette(palette)
        if self.nominal is not None:
            if self.palette is None:
                raise ValueError("`nominal` renames the colours of a given palette: add `palette`")
            self.nominal = nominal_palette(self.palette, self.nominal)
        self.options = checked_options(partial(self._paint, threads=1), options)

    def extension(self, item: Input) -> str:
        """That of `format` or of PNG. An animation keeps its format, and a map stays a TIFF."""
        if self.format:
            return self.format.lower()
        try:
            with open_binary(item.source()) as binary:
                if self.joined or identify_video(binary.read(SIGNATURE_BYTES)):
                    return "gif"
            with open_image(item.source()) as file:
                if file.decoder.is_map:
                    return "tif"
                is_animated = file.decoder.animated and self.page is None
                if is_animated and file.format == "netpbm":
                    return "gif"
                return file.format if is_animated and file.format in FORMATS else "png"
        except Exception:
            return "png"  # The work itself will say what is wrong.

    def share_palette(
        self, tasks: list[Task], threads: int | None, progress: Progress
    ) -> list[Task]:
        """Fit the palette for all tasks, and return them with those refused that do not suit."""
        from huetree.jobs.batches.animations import edit_of
        from huetree.jobs.batches.shared_palette import Reader, fit_shared
        from huetree.jobs.fit_palette import fit_palette

        taken = signature(fit_palette).parameters
        check_used(self.options, [*taken, *WITHOUT_FIT], "`shared` fits one palette to all files")
        if self.options.get("alpha") == "keep":
            raise ValueError('`shared` fits one palette to all files: drop `alpha="keep"`')
        if any(self._is_on_or_off(self._format_of(task)) for task in tasks):
            self.options.setdefault("alpha", "binary")
        options = {name: value for name, value in self.options.items() if name in taken}
        edit = edit_of(self.motion | self.framing, self.max_pixels)
        inputs = [task.input for task in tasks]
        reader = Reader(self.max_pixels, self.page, edit, threads)
        self.palette, failures = fit_shared(
            inputs, reader, options | {"threads": threads}, progress
        )
        refusals = {name: outcome.error for name, outcome in failures.items()}
        return [
            task._replace(refusal=refusals.get(task.input.name, task.refusal)) for task in tasks
        ]

    def make(self, task: Task, threads: int | None) -> Product:
        format, options = self._format_of(task), self.options
        if self._is_on_or_off(format):
            options = {"alpha": "binary"} | options
        effort = options.get("effort", "normal")
        # Whoever names a quality asks for the fewest bytes.
        if options.get("quality") is not None and effort != "fast":
            effort = "best"
        if self.joined:
            return self._animate(task, format, options, effort, threads)
        with task.input.opened_for_palette(self.max_pixels, self.page) as opened:
            if opened is None:
                return self._animate(task, format, options, effort, threads)
        check_used(self.motion, (), "it is a still image")
        if self.framing:
            opened = self._resized(opened, threads)
        if format in SRGB_FORMATS:
            opened = to_srgb(opened)
        result = self._paint(opened, threads=threads, **options)
        del opened  # The encoder can use its memory.
        if self.nominal is not None:
            result = result.with_nominal(self.nominal)
        name = Path(task.output).stem if format == "h" and task.output != STANDARD_STREAM else None
        data = result.encode(
            format, effort=effort, name=name, threads=threads, **self.packing._asdict()
        )
        return data, _figures(task, data, result)

    def _resized(self, picture: Picture, threads: int | None) -> Picture:
        from huetree.resizing.framing import Framing

        size, background = map(self.framing.get, FRAMING)
        with stage_of_job(RESIZING_SHARE):
            return Framing.of(size, background, self.max_pixels).apply(picture, threads)

    def _paint(self, picture: Picture, **options: Any) -> Indexed:
        if self.palette is None:
            return quantize(picture, **options)
        from huetree.jobs.remap import remap

        if options.get("alpha") == "binary":
            picture = replace(picture, pixels=on_or_off(picture.pixels))
        options = _only(options, "space", "dither", "transparent_first", "threads")
        return remap(picture, self.palette, **options)

    def _animate(
        self, task: Task, format: str, options: dict[str, Any], effort: Any, threads: int | None
    ) -> Product:
        from huetree.jobs.batches.animations import animation_file

        if self.palette is not None:
            options = _only(options, "space", "dither", "alpha", "transparent_first")
            options |= {"palette": self.palette, "nominal": self.nominal}
        inputs, options = self.joined or task.input, options | self.motion | self.framing
        return animation_file(inputs, format, options, effort, self.max_pixels, threads)

    def _is_on_or_off(self, format: str) -> bool:
        """Whether the file has one transparent index, and no partial transparency."""
        return format == "gif" or (format == "bmp" and "transparent_first" in self.options)

    def _format_of(self, task: Task) -> str:
        if self.format or task.output != STANDARD_STREAM:
            return choose_format(task.output, self.format, DEVICE_FORMATS)
        return choose_format(None, self.extension(task.input))


def _only(options: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}


def _taken(options: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """Remove some options, and return those of them that are set."""
    return {name: value for name in names if (value := options.pop(name, None)) is not None}


def _figures(task: Task, data: bytes, first: Indexed) -> dict[str, Any]:
    height, width = first.indices.shape
    figures = {"width": width, "height": height, "frames": 1, "colors": len(first.palette)}
    return figures | {"input_bytes": task.input.size(), "output_bytes": len(data)}
