"""Reduce images, animations and videos to a few colours: their own, shared or given."""

import argparse
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from huetree.cli import fitting
from huetree.cli.batch import batch_options, finish, records_of, say_left_out
from huetree.cli.console import counted, progress, size_text
from huetree.cli.options import add_common, add_inputs_and_output, add_packing, given, whole_number
from huetree.formats.devices import DEVICE_FORMATS
from huetree.formats.writing import FORMATS
from huetree.jobs.batches.quantize import quantize_files
from huetree.jobs.batches.quantize_job import COLORS, FRAMING, MOTION, PACKING
from huetree.jobs.palette_options import DITHERS

EXAMPLES = """\
  huetree quantize photo.jpg                       writes photo-256-colors.png
  huetree quantize photo.jpg -n 16 -o small.gif
  huetree quantize photos/ -o out/ --format webp
  huetree quantize sprites/ -n 32 --shared --locked 000000,ffffff -o out/
  huetree quantize photo.jpg --palette e-paper.gpl --dither ordered
  huetree quantize photo.jpg --resize 800x480:fill --palette 000000,ffffff -o panel.bin
  huetree quantize photo.jpg --method kmeans --metric l1
  huetree quantize clip.gif -n 64                  stays animated
  huetree quantize clip.mp4 -o clip.gif --fps 10 --resize 480
  huetree quantize frames/ --join --fps 24 -o clip.gif --max-size 5MB
"""
# These go to the call as they are.
OPTIONS = ["format", "shared", "dither", "quality", "join", "transparent_first"]
OPTIONS += [*FRAMING, *PACKING, *MOTION]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs_and_output(parser)
    parser.add_argument(
        "--format",
        choices=sorted([*FORMATS, *DEVICE_FORMATS]),
        type=str.lower,
        help="for unnamed outputs (default: png or, from video, gif; animations, GeoTIFFs: theirs)",
    )
    group = fitting.add_fitting(parser, COLORS, keep=True)
    group.add_argument(
        "--quality",
        type=whole_number(0, 100),
        metavar="Q",
        help="the fewest bytes that reach this SSIMULACRA2 score, with at most -n colours",
    )
    group.add_argument("--shared", action="store_true", help="fit one palette to all inputs")
    fitting.add_palette(group)
    group.add_argument(
        "--dither",
        type=fitting.option_value,
        metavar="HOW",
        help=f"a strength from 0 to 1, or {', '.join(DITHERS)} "
        "(default: optimised for looks; 1 with --palette)",
    )
    _add_framing(parser.add_argument_group("the size, before dithering"))
    _add_devices(parser.add_argument_group("panels and games"))
    _add_motion(parser.add_argument_group("animations and videos"))
    add_common(parser)


def _add_framing(group: Any) -> None:
    group.add_argument(
        "--resize",
        metavar="SIZE",
        help="as 480 (wide), x270, 50%%, 480x270 (to fit), 480x270:fill (cropped) or 480x270:pad",
    )
    group.add_argument(
        "--background",
        metavar="COLOR",
        help="behind transparent pixels, and for padding (default: white, or round a sprite none)",
    )


def _add_devices(group: Any) -> None:
    group.add_argument(
        "--nominal", metavar="COLORS", help="write these in place of the colours of --palette"
    )
    group.add_argument(
        "--transparent-first", action="store_true", help="index 0 is transparent, in any image"
    )
    add_packing(group)


def _add_motion(group: Any) -> None:
    group.add_argument("--fps", type=float, metavar="N", help="frames a second")
    group.add_argument("--start", type=seconds, metavar="TIME", help="as 90, 1:30 or 0:01:30.5")
    group.add_argument("--duration", type=seconds, metavar="TIME", help="how much to keep")
    group.add_argument("--max-size", metavar="SIZE", help="the best that fits, as 5MB or 800kB")
    group.add_argument(
        "--palettes",
        choices=("one", "scenes"),
        help="for all frames, or for each scene (default: scenes in a GIF without -n or --locked)",
    )
    group.add_argument(
        "--join", action="store_true", help="the inputs are the numbered frames of one animation"
    )


def seconds(text: str) -> float:
    """A time in seconds, or with minutes and hours before colons."""
    if not re.fullmatch(r"(\d+:){0,2}\d*\.?\d+", text):
        raise argparse.ArgumentTypeError(f"must be like 90, 1:30 or 0:01:30.5, not {text!r}")
    return sum(float(part) * 60**place for place, part in enumerate(text.split(":")[::-1]))


def run(args: argparse.Namespace) -> int:
    describe = partial(_describe, is_for_device=_is_for_device(args))
    options = fitting.fitting_options(args) | given(args, OPTIONS) | batch_options(args, describe)
    if args.nominal is not None:
        options["nominal"] = fitting.palette_argument(args.nominal)
    with progress("quantize") as advance:
        outcomes = quantize_files(args.inputs, args.output, **options, progress=advance)
    say_left_out(outcomes, args)
    return finish(records_of(outcomes), args)


def _is_for_device(args: argparse.Namespace) -> bool:
    """Whether the format is one that nobody chooses for its size."""
    return (args.format or Path(args.output or "").suffix[1:].lower()) in (*DEVICE_FORMATS, "bmp")


def _describe(figures: Mapping[str, Any], is_for_device: bool) -> str:
    frames = f"{figures['frames']} frames, " if figures["frames"] > 1 else ""
    before, after = size_text(figures["input_bytes"]), size_text(figures["output_bytes"])
    grew = figures["output_bytes"] > figures["input_bytes"] and not is_for_device
    advice = ", which is larger: huetree shrink never makes a file larger" if grew else ""
    if grew and figures.get("from_video"):
        advice = ", which is larger: --resize, --fps and --max-size make it smaller"
    scenes = f"{figures['palettes']} palettes of " if figures.get("palettes", 1) > 1 else ""
    return f"{frames}{scenes}{counted(figures['colors'], 'colour')}, {before} to {after}{advice}"
