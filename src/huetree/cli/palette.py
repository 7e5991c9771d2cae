"""Fit one palette to any number of images. Show its colours with their shares, and save it."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from huetree.cli import fitting
from huetree.cli.batch import failure
from huetree.cli.console import print_json, say
from huetree.cli.files import STANDARD_STREAM, Input, check_outputs, find_inputs, write_output
from huetree.cli.options import add_common
from huetree.core.threads import spans
from huetree.formats.palettes.palette_files import encode_palette, palette_format
from huetree.jobs.remap import paint_with
from huetree.palettes.palette import Palette

EXAMPLES = """\
  huetree palette photo.jpg                        swatches in the terminal
  huetree palette sprites/ -n 32 --locked 000000 -o game.gpl
  huetree palette photo.jpg -n 12 -o swatches.png
  huetree palette photo.jpg --json
"""
COLORS = 8
# Counting widens indices to eight bytes, so it goes a part at a time.
PIXELS_PER_COUNT = 1 << 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT... [options]"
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="images, folders, or -")
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help=".gpl, .hex, .pal, .act, .json, or .png for swatches; - for bare hex codes",
    )
    fitting.add_fitting(parser, COLORS)
    add_common(parser)


def run(args: argparse.Namespace) -> int:
    format = "hex" if args.output in (None, STANDARD_STREAM) else palette_format(args.output)
    options = fitting.fitting_options(args, COLORS)
    check_outputs([args.output], args)
    inputs = find_inputs(args.inputs, args.output)
    failures: dict[str, dict[str, Any]] = {}

    def note(item: Input, error: Exception) -> None:
        if item.name not in failures:
            failures[item.name] = failure(item, error)

    palette = fitting.fit_shared(inputs, options, args, note)
    if palette is None:
        return 1
    readable = [item for item in inputs if item.name not in failures]
    if args.output is not None:
        write_output(args.output, encode_palette(palette.colors, format), text=True)
        if not args.quiet:
            source = readable[0].name if len(readable) == 1 else f"{len(readable)} files"
            say(f"{source} -> {args.output}: {len(palette)} colours")
    if args.json or args.output is None or (sys.stdout.isatty() and not args.quiet):
        shares = _shares(readable, palette, args.space or options["method"].spaces[0], args)
        if args.json:
            pairs = zip(palette.hex(), shares, strict=True)
            colors = [{"hex": code, "share": share} for code, share in pairs]
            print_json({"palette": colors, "failed": list(failures.values())})
        elif args.output != STANDARD_STREAM:
            _print_swatches(palette, shares)
    return 1 if failures else 0


def _shares(inputs: Sequence[Input], palette: Palette, space: Any, args: Any) -> list[float]:
    """The fraction of all pixels that is nearest to each entry."""
    counts = np.zeros(len(palette), np.int64)
    for item in inputs:
        for picture in fitting.frames_of(item, args):
            indices = paint_with(picture, palette, space, 0, args.threads, fitted=True).indices
            for span in spans(indices.size, PIXELS_PER_COUNT):
                counts += np.bincount(indices.ravel()[span], minlength=len(counts))[: len(counts)]
    return [float(share) for share in counts / counts.sum()]


def _print_swatches(palette: Palette, shares: Sequence[float]) -> None:
    in_color = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    codes = palette.hex()
    width = max(map(len, codes))
    for (red, green, blue, *alpha), code, share in zip(palette, codes, shares, strict=True):
        swatch = " " * 6 if alpha == [0] else f"\x1b[48;2;{red};{green};{blue}m      \x1b[0m"
        print(f"{swatch + ' ' if in_color else ''}{code:{width}} {share:6.1%}")
