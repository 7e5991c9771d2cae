"""The flags of the commands that can write SVG."""

import argparse
from typing import Any, get_args

from huetree.cli.options import given
from huetree.core.checks import check_used
from huetree.vector.style import TOLERANCE, Outlines, Shapes, Style


def add_svg_options(parser: argparse.ArgumentParser) -> None:
    svg = parser.add_argument_group("SVG")
    svg.add_argument(
        "--outlines",
        choices=get_args(Outlines),
        help="lines and curves (the default), lines alone, or the exact squares of the pixels",
    )
    svg.add_argument(
        "--shapes",
        choices=get_args(Shapes),
        help="overlapping, for screens (the default), or only abutting, for cutting and printing",
    )
    svg.add_argument(
        "--outline-tolerance",
        type=float,
        metavar="PIXELS",
        help=f"how far an outline may stray from the edge (default: {TOLERANCE})",
    )


def svg_options(args: argparse.Namespace, format: str | None) -> dict[str, Any]:
    """The keywords for `save`, checked before any work."""
    style = given(args, ("outlines", "shapes", "outline_tolerance"))
    if format != "svg":
        check_used(style, (), "only SVG has outlines")
    Style(**style).checked()
    return style
