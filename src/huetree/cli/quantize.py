"""Reduce images and animations to a few colours: their own, one shared palette, or a given one."""

import argparse
from collections.abc import Mapping
from typing import Any

from huetree.cli import fitting
from huetree.cli.batch import batch_options, finish, records_of
from huetree.cli.console import progress, size_text
from huetree.cli.options import add_common, add_inputs_and_output, given, whole_number
from huetree.formats.writing import FORMATS
from huetree.jobs.batches.quantize import COLORS, quantize_files

EXAMPLES = """\
  huetree quantize photo.jpg                       writes photo-256-colors.png
  huetree quantize photo.jpg -n 16 -o small.gif
  huetree quantize photos/ -o out/ --format webp
  huetree quantize sprites/ -n 32 --shared --locked 000000,ffffff -o out/
  huetree quantize photo.jpg --palette e-paper.gpl --dither ordered
  huetree quantize photo.jpg --method kmeans --metric l1
  huetree quantize clip.gif -n 64                  stays animated
"""
# These go to the call as they are.
OPTIONS = ("format", "shared", "dither", "quality")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs_and_output(parser)
    parser.add_argument(
        "--format",
        choices=sorted(FORMATS),
        type=str.lower,
        help="for unnamed outputs (default: png, but animations and GeoTIFFs keep theirs)",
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
        metavar="STRENGTH",
        help="0 to 1, or ordered (default: optimised for looks; 1 with --palette)",
    )
    add_common(parser)


def run(args: argparse.Namespace) -> int:
    options = fitting.fitting_options(args) | given(args, OPTIONS) | batch_options(args, _describe)
    with progress("quantize") as advance:
        outcomes = quantize_files(args.inputs, args.output, **options, progress=advance)
    return finish(records_of(outcomes), args)


def _describe(figures: Mapping[str, Any]) -> str:
    frames = f"{figures['frames']} frames, " if figures["frames"] > 1 else ""
    before, after = size_text(figures["input_bytes"]), size_text(figures["output_bytes"])
    grew = figures["output_bytes"] > figures["input_bytes"]
    advice = ", which is larger: huetree shrink never makes a file larger" if grew else ""
    return f"{frames}{figures['colors']} colours, {before} to {after}{advice}"
