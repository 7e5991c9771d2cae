"""Run palette methods side by side, and show their errors and times."""

import argparse
import math
from dataclasses import fields

from huetree.cli.batch import failure
from huetree.cli.console import print_json, progress, say
from huetree.cli.files import STANDARD_STREAM, check_outputs, find_inputs, write_output
from huetree.cli.fitting import make_method, option_value
from huetree.cli.options import add_common, whole_number
from huetree.formats.inputs import load_for_palette
from huetree.jobs import compare
from huetree.palettes.methods import METHODS, Method
from huetree.palettes.palette import MAX_COLORS
from huetree.reports.tables import csv_table, mean_rows, text_table

EXAMPLES = """\
  huetree compare photo.jpg
  huetree compare photos/ -n 8,16,32 --methods auto-rgb,octree,median-cut --csv rows.csv
  huetree compare photo.jpg --methods kmeans,kmeans:init=cube:metric=l1 --html page.html
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    size = whole_number(1, MAX_COLORS)
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="images, folders, or -")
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
        default=",".join(compare.NAMES),
        metavar="A,B",
        help=f"of {', '.join(compare.NAMES)}, each with any :option=value (default: all)",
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
    check_outputs([args.csv, args.html], args)
    methods = {text.strip(): _method(text.strip()) for text in args.methods.split(",")}
    quantizers = compare.check_methods(methods, args.seed, args.threads)
    inputs, sizes, page = find_inputs(args.inputs), compare.check_sizes(args.colors), None
    runs = len(inputs) * len(methods) * len(sizes)
    if args.html:
        from huetree.reports.comparison import ComparisonPage

        page = ComparisonPage(runs + len(inputs))

    rows: list[compare.Row] = []
    failed = False
    with progress("compare", runs) as advance:
        for item in inputs:
            try:
                picture = load_for_palette(
                    item.source(), page=args.page, max_pixels=args.max_pixels
                )
                pixels, own = compare.load_original(picture, args.alpha), []
                if page:
                    page.add_image(item.name, str(item.relative), pixels)
                for trial in compare.trials(item.name, pixels, quantizers, sizes):
                    own.append(trial.row)
                    if page:
                        page.add_result(trial.row, trial.labels, trial.colors)
                    advance()
            except (ValueError, OSError, MemoryError) as error:
                failed = bool(failure(item, error))
                continue
            rows += own
            if not args.quiet:
                best = min(own, key=lambda row: (-row["colors"], row["mse"]))
                say(f"{item.name}: least MSE at {best['colors']} colours from {best['method']}")

    if args.csv and rows:
        write_output(args.csv, csv_table(rows), text=True)
    if page and rows:
        write_output(args.html, page.html(rows), text=True)
    if args.json:
        # JSON has no infinity, which is the PSNR of an exact result.
        print_json([row | {"psnr": None} if math.isinf(row["psnr"]) else row for row in rows])
    elif rows and STANDARD_STREAM not in (args.csv, args.html):
        count = len({row["image"] for row in rows})
        print(f"Mean of {count} images\n" * (count > 1) + text_table(mean_rows(rows)))
    return int(failed)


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
