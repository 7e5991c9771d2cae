"""Quantizing one animation of a batch: a file, a video, or files that are its frames."""

import io
from typing import Any

from huetree.animation.editing import Edit
from huetree.core.checks import check_choice
from huetree.core.file_bytes import spooled
from huetree.core.progress import stage
from huetree.formats.animation_writing import check_animated
from huetree.formats.reading import MAX_PIXELS, SIGNATURE_BYTES, identify_video, open_binary
from huetree.jobs.batches.inputs import Input
from huetree.jobs.batches.tasks import Product
from huetree.jobs.load_frames import frames_of_file, load_frames
from huetree.jobs.quantize_animation import (
    Edits,
    check_byte_count,
    check_one_goal,
    quantize_animation,
)
from huetree.palettes.methods.base import Effort
from huetree.resizing.framing import Framing

EDITS = tuple(Edits.__annotations__)
# Whoever gives one of these means the colours of the whole animation.
ONE_PALETTE = ("colors", "locked", "palette", "transparent_first")


def edit_of(options: dict[str, Any], max_pixels: int = MAX_PIXELS) -> Edit:
    framing = Framing.of(options.get("resize"), options.get("background"), max_pixels)
    return Edit.of(options.get("fps"), options.get("start"), options.get("duration"), framing)


def check_motion(motion: dict[str, Any], others: dict[str, Any], is_settled: bool) -> None:
    """Refuse bad options of an animation before any work. The palette may be `is_settled`."""
    edit_of(motion)
    if "max_size" in motion:
        check_byte_count(motion["max_size"])
        check_one_goal(others.get("quality"), motion["max_size"])
    palettes = check_choice("palettes", motion.get("palettes", "one"), ("one", "scenes"))
    if palettes == "scenes" and is_settled:
        raise ValueError('`palettes="scenes"` cannot go with `palette` or `shared`: drop one')


def animation_file(
    inputs: Input | list[Input],
    format: str,
    options: dict[str, Any],
    effort: Effort,
    max_pixels: int,
    threads: int | None,
) -> Product:
    check_animated(format)
    if isinstance(inputs, Input):
        frames = frames_of_file(
            inputs.source, inputs.name, edit_of(options, max_pixels), max_pixels, threads
        )
        inputs = [inputs]
    else:
        edits = {name: options.get(name) for name in EDITS}
        frames = load_frames([item.source() for item in inputs], **edits, max_pixels=max_pixels)
    with open_binary(inputs[0].source()) as binary:
        is_video = identify_video(binary.read(SIGNATURE_BYTES)) is not None
    options = {name: value for name, value in options.items() if name not in EDITS}
    nominal = options.pop("nominal", None)
    if format == "gif":
        frames = frames.to_srgb()
        if not options.keys() & ONE_PALETTE:
            options.setdefault("palettes", "scenes")
    elif options.get("palettes") == "scenes" and format == "png":
        raise ValueError('an animated PNG has one palette: use GIF, or `palettes="one"`')
    with stage(0.93):
        animation = quantize_animation(frames, **options, format=format, threads=threads)
    animation = animation if nominal is None else animation.with_nominal(nominal)
    file = spooled(animation.stream(format, effort=effort, threads=threads))
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    height, width = animation.frames[0].indices.shape
    return file, {
        "width": width,
        "height": height,
        "frames": len(animation),
        "colors": max(map(len, animation.palettes)),
        "palettes": len(animation.palettes),
        "from_video": is_video,
        "input_bytes": sum(item.size() for item in inputs),
        "output_bytes": size,
    }
