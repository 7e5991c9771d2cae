"""Run palette methods side by side, and show their errors and times."""

import argparse
import math
from dataclasses import fields

from huetree.cli.batch import check_json, common_options, say_left_out
from huetree.cli.console import print_json, progress
from huetree.cli.fitting import make_method, option_value
from huetree.cli.options import add_common, add_inputs, given, whole_number
from huetree.jobs import compare
from huetree.jobs.batches.compare import compare_files
from huetree.jobs.batches.inputs import STANDARD_STREAM
from huetree.jobs.batches.outcomes import Outcome
from huetree.palettes.methods import METHODS, Method
from huetree.palettes.palette import MAX_COLORS

EXAMPLES = """\
  huetree compare photo.jpg
  huetree compare photos/ -n 8,16,32 --methods auto-rgb,octree,median-cut --csv rows.csv
  huetree compare photo.jpg --methods kmeans,kmeans:init=cube:metric=l1 --html page.html
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    size = whole_number(1, MAX_COLORS)
    add_inputs(parser)
    parser.add_argument(
        "-n",
        "--colors",
        type=lambda text: [size(part.strip()) for part in text.split(",")],
        default=compare.SIZES,
        metavar="N,N",
        help=f"palette sizes (default: {','.join(map(str, compare.SIZES))})",
    )
    parser.add_argument(
        "--methods",
        metavar="A,B",
        help=f"of {', '.join(compare.NAMES)}, each with any :option=value "
        "(default: all that can take the image)",
    )
    parser.add_argument(
        "--seed", type=whole_number(0), default=0, metavar="N", help="for random choices"
    )
    parser.add_argument(
        "--alpha",
        choices=("soft", "binary"),
        default="soft",
        help="binary rounds transparency first",
    )
    parser.add_argument("--csv", metavar="FILE", help="write a row for each image, method and size")
    parser.add_argument("--html", metavar="FILE", help="write a page with pictures and plots")
    add_common(parser)


def run(args: argparse.Namespace) -> int:
    check_json(args, args.csv, args.html)
    methods = None
    if args.methods is not None:
        methods = {text.strip(): _method(text.strip()) for text in args.methods.split(",")}
    options = given(args, ("colors", "csv", "html", "alpha", "seed")) | common_options(args, _line)
    with progress("compare") as advance:
        comparison = compare_files(args.inputs, methods, **options, progress=advance)
    say_left_out(comparison.outcomes, args)
    rows = comparison.rows
    if args.json:
        # JSON has no infinity, which is the PSNR of an exact result.
        print_json([row | {"psnr": None} if math.isinf(row["psnr"]) else row for row in rows])
    elif rows and STANDARD_STREAM not in (args.csv, args.html):
        print(comparison)
    return int(any(outcome.error for outcome in comparison.outcomes))


def _line(outcome: Outcome) -> str:
    return "{image}: least MSE at {colors} colours from {method}".format_map(outcome.figures)


def _method(text: str) -> str | Method:
    """A name, or from `name:option=value:...` a method with those options."""
    name, *settings = text.split(":")
    if not settings or name not in METHODS:
        return text
    options = {
        key: option_value(value) for key, _, value in (each.partition("=") for each in settings)
    }
    known = [field.name for field in fields(METHODS[name])]
    if unknown := options.keys() - known:
        raise ValueError(
            f"{name} has no option {min(unknown)}: it takes {', '.join(known) or 'none'}"
        )
    return make_method(name, options)
