"""Quantizing each file of a batch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import TYPE_CHECKING, Any

import numpy as np

from huetree.core.checks import check_choice, check_used
from huetree.core.progress import Progress, stage
from huetree.formats.color.profiles import to_srgb
from huetree.formats.devices import DEVICE_FORMATS, TILE_SIDE, Packing, header_name
from huetree.formats.picture import Picture
from huetree.formats.reading import SIGNATURE_BYTES, identify_video, open_binary, open_image
from huetree.formats.writing import FORMATS, MAX_INDEXED_COLORS, choose_format
from huetree.jobs.batches.inputs import STANDARD_STREAM, Input
from huetree.jobs.batches.options import checked_options
from huetree.jobs.batches.tasks import Job, Product, Task
from huetree.jobs.palette_options import resized_weights
from huetree.jobs.quantize import quantize
from huetree.palettes.indexed import Indexed, nominal_palette
from huetree.palettes.methods.base import EFFORTS
from huetree.palettes.palette import Palette, PaletteLike
from huetree.palettes.transparency import on_or_off

if TYPE_CHECKING:
    from huetree.resizing.framing import Framing

COLORS = 256
# These have no place for a colour profile.
SRGB_FORMATS = ("gif", "bmp")
# What still has an effect when the palette is settled. `effort` goes to the encoder.
WITHOUT_FIT = ("space", "dither", "alpha", "effort", "transparent_first")
# The options that only an animation takes.
MOTION = ("fps", "start", "duration", "max_size", "palettes")
# Those that apply before the palette, and those of the file.
FRAMING, PACKING = ("resize", "background"), Packing._fields
# The share of one file's work that resizing takes, roughly.
RESIZING_SHARE = 0.4
ONE_TILE = Picture(np.zeros((TILE_SIDE, TILE_SIDE, 3), np.uint8))


class QuantizeJob(Job):
    """The checked options of `quantize_files`, and what they make of a still or an animation."""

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
            self._check_framing(options)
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
            self.nominal = Palette(self.nominal)
            nominal_palette(self.palette, self.nominal)
        self.options = checked_options(partial(self._paint, threads=1), options)
        self.count = len(self.palette) if self.palette else self.options.get("colors", COLORS)

    def _check_framing(self, options: dict[str, Any]) -> None:
        """Check the size and the background, and bring any weights among `options` to that size."""
        size = self._framing().size
        if options.get("weights") is not None and "resize" in self.framing:
            options["weights"], self.framing["resize"] = resized_weights(
                options["weights"], size, self.max_pixels
            )

    def check_format(self, format: str | None) -> None:
        """Refuse before any work what no file of this format could hold. None is any picture's."""
        self.packing.check(format or "png")
        is_binary = self.options.get("alpha", "binary") == "binary"
        if format == "gif" and (self.count > MAX_INDEXED_COLORS or not is_binary):
            raise ValueError("GIF holds 256 colours, with on or off transparency: use PNG or WebP")
        if format in DEVICE_FORMATS and self.palette is not None:
            self._encode(self._paint(ONE_TILE, **self.options, threads=1), format, STANDARD_STREAM)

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
            with stage(RESIZING_SHARE):
                opened = self._framing().apply(opened, threads)
        if format in SRGB_FORMATS:
            opened = to_srgb(opened)
        result = self._paint(opened, threads=threads, **options)
        del opened  # The encoder can use its memory.
        data = self._encode(result, format, task.output, effort=effort, threads=threads)
        return data, _figures(task, data, result)

    def _encode(self, result: Indexed, format: str, output: str, **options: Any) -> bytes:
        if self.nominal is not None:
            result = result.with_nominal(self.nominal)
        name = header_name(output, format)
        return result.encode(format, name=name, **self.packing._asdict(), **options)

    def _framing(self) -> "Framing":
        from huetree.resizing.framing import Framing

        size, background = map(self.framing.get, FRAMING)
        return Framing.of(size, background, self.max_pixels)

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

        if format in DEVICE_FORMATS and not self.joined:
            raise ValueError(f".{format} holds no animation: choose a frame with `page`")
        if self.palette is not None:
            options = _only(options, "space", "dither", "alpha", "transparent_first")
            options |= {"palette": self.palette, "nominal": self.nominal}
        inputs, options = self.joined or task.input, options | self.motion | self.framing
        return animation_file(inputs, format, options, effort, self.max_pixels, threads)

    def _is_on_or_off(self, format: str) -> bool:
        """Whether the file has one transparent index, and no partial transparency."""
        is_keyed = format in ("bmp", *DEVICE_FORMATS) and "transparent_first" in self.options
        return format == "gif" or is_keyed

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
