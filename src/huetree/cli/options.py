"""The options that commands share."""

import argparse
from collections.abc import Callable, Iterable
from typing import Any

from huetree.formats.reading import MAX_PIXELS


def whole_number(least: int, most: int | None = None) -> Callable[[str], int]:
    """An argument type for a whole number from `least` to `most`."""

    def parse(text: str) -> int:
        if text.isdecimal() and least <= int(text) <= (most or int(text)):
            return int(text)
        bounds = f"from {least} to {most}" if most else f"of at least {least}"
        raise argparse.ArgumentTypeError(f"must be a whole number {bounds}, not {text!r}")

    return parse


def given(args: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of some options that the user gave, as keywords for the call."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def add_inputs(parser: argparse.ArgumentParser) -> None:
    """The arguments of a command that takes many files, and searches folders."""
    parser.usage = "%(prog)s INPUT... [options]"
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="images, folders, or -")
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="PATTERN",
        help="leave out what matches, as in .gitignore; can be repeated",
    )
    parser.add_argument(
        "--no-gitignore", action="store_true", help="also take what git ignores in folders"
    )


def add_inputs_and_output(parser: argparse.ArgumentParser) -> None:
    """The arguments of a command that writes a file for each of many inputs."""
    add_inputs(parser)
    parser.add_argument(
        "-o", "--output", metavar="PATH", help="a file, a folder, or - (default: beside the input)"
    )
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on the Dask cluster there, as tcp://host:8786"
    )


def add_packing(group: Any) -> None:
    """The options of packed indices."""
    from huetree.formats.devices import BIT_ORDERS, DEPTHS, ORDERS

    group.add_argument(
        "--bits",
        type=int,
        choices=DEPTHS["bin"],
        help="for each pixel in .bin, .h or BMP (default: the fewest that hold the palette)",
    )
    group.add_argument(
        "--bit-order", choices=BIT_ORDERS, help="where a byte has its leftmost pixel (default: msb)"
    )
    group.add_argument(
        "--order", choices=ORDERS, help="of the pixels in .bin or .h (default: rows)"
    )


def add_common(parser: argparse.ArgumentParser, *, pages: bool = True) -> None:
    """Add --force, --json, --quiet, --threads, --max-pixels and, with `pages`, --page."""
    group = parser.add_argument_group("files and reporting")
    group.add_argument("-f", "--force", action="store_true", help="replace existing files")
    group.add_argument("--json", action="store_true", help="put the figures on standard output")
    group.add_argument("-q", "--quiet", action="store_true", help="report failures only")
    group.add_argument(
        "--threads", type=whole_number(1), metavar="N", help="cores to use (default: all)"
    )
    group.add_argument(
        "--max-pixels",
        type=whole_number(1),
        default=MAX_PIXELS,
        metavar="N",
        help=f"refuse a larger image or frame (default: {MAX_PIXELS})",
    )
    if pages:
        group.add_argument(
            "--page", type=whole_number(0), metavar="N", help="the page or frame to read, from 0"
        )
