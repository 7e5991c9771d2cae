"""Show the main colours of any number of images with their shares, or save a palette."""

import argparse
import os
import sys
from collections.abc import Sequence

from huetree.cli import fitting
from huetree.cli.batch import check_json, common_options, record_of, say_left_out
from huetree.cli.console import counted, print_json, progress, say
from huetree.cli.options import add_common, add_inputs, given
from huetree.jobs.batches.inputs import STANDARD_STREAM
from huetree.jobs.batches.outputs import is_terminal
from huetree.jobs.batches.palette import COLORS, FEWEST_TO_REMAP, PURPOSES, palette_of_files
from huetree.palettes.palette import Palette
from huetree.palettes.swatches import SORTS

EXAMPLES = """\
  huetree palette photo.jpg                        swatches in the terminal
  huetree palette photo.jpg -n 6 --sort share -o theme.css
  huetree palette sprites/ -n 8 --purpose remap -o game.hex
  huetree palette sprites/ -n 32 --locked 000000 -o game.gpl
  huetree palette photo.jpg -n 12 -o swatches.png
  huetree palette photo.jpg --json
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help=".css, .ase, .gpl, .hex, .pal, .act, .json or a .png picture; - for bare hex codes",
    )
    parser.add_argument(
        "--purpose",
        choices=PURPOSES,
        help="the colours that a person would name, or a palette to paint with (default: remap "
        f"from {FEWEST_TO_REMAP} colours up or with an option of a fit, such as --locked)",
    )
    parser.add_argument("--sort", choices=SORTS, help="the colours' order (default: lightness)")
    fitting.add_fitting(parser, COLORS)
    add_common(parser)


def run(args: argparse.Namespace) -> int:
    check_json(args, args.output)
    watched = is_terminal(sys.stdout) and not args.quiet and args.output != STANDARD_STREAM
    shown = args.json or args.output is None or watched
    options = (
        fitting.fitting_options(args) | given(args, ("purpose", "sort")) | common_options(args)
    )
    with progress("palette") as advance:
        palette, shares, outcomes = palette_of_files(
            args.inputs, args.output, **options, shares=shown, progress=advance
        )
    say_left_out(outcomes, args)
    failed = [record_of(outcome) for outcome in outcomes if outcome.error]
    if palette is None:
        if args.json:
            print_json({"palette": [], "failed": failed})
        return 1
    if args.output is not None and not args.quiet:
        used = [outcome.input for outcome in outcomes if outcome.output]
        source = used[0] if len(used) == 1 else f"{len(used)} files"
        say(f"{source} -> {args.output}: {counted(len(palette), 'colour')}")
    if args.json:
        pairs = zip(palette.hex(), shares, strict=True)
        colors = [{"hex": code, "share": share} for code, share in pairs]
        print_json({"palette": colors, "failed": failed})
    elif shown:
        _print_swatches(palette, shares)
    return 1 if failed else 0


def _print_swatches(palette: Palette, shares: Sequence[float]) -> None:
    in_color = is_terminal(sys.stdout) and not os.environ.get("NO_COLOR")
    codes = palette.hex()
    width = max(map(len, codes))
    for (red, green, blue, *alpha), code, share in zip(palette, codes, shares, strict=True):
        swatch = " " * 6 if alpha == [0] else f"\x1b[48;2;{red};{green};{blue}m      \x1b[0m"
        print(f"{swatch + ' ' if in_color else ''}{code:{width}} {share:6.1%}")
