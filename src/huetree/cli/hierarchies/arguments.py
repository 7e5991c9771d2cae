"""The options for building and cutting a hierarchy."""

import argparse
from typing import Any

from huetree.cli.options import add_common, whole_number
from huetree.cli.svg_options import add_svg_options
from huetree.cli.wording import flag_of
from huetree.core.color import SPACES
from huetree.formats.reading import MAX_PIXELS

# Each output's option, and its help.
OUTPUTS = {
    "output": "the mean-colour picture (default: beside the input, if no other output is named)",
    "overlay": "the boundaries over the image",
    "labels": "the labels, as a grey PNG, TIFF, .npy, .nii.gz or .zarr",
    "table": "each region's area, mean, spread, centroid and box, as CSV",
    "adjacency": "each pair of touching regions, with border length and contrast, as CSV",
    "polygons": "the outlines with the table, in a map's coordinates, as .gpkg or .geojson",
    "curve": "sigma at every count, as .csv, or plotted as .png, .svg or .pdf",
    "linkage": "the levels above the cut as a SciPy linkage matrix, in CSV",
    "html": "an offline page with a slider over the count",
    "tree": "the hierarchy and the image as .npz, to give as INPUT later",
}
# These are absent from the arguments unless given, as a saved hierarchy must refuse them.
BUILDING_OPTIONS = (
    "mask",
    "space",
    "channel_axis",
    "alpha",
    "spacing",
    "band_weights",
    "criterion",
    "connectivity",
    "smoothness",
    "superpixels",
)


def add_arguments(parser: argparse.ArgumentParser, noun: str, count: int) -> Any:
    """Add the shared options, and return the group for those that shape the hierarchy."""
    parser.add_argument(
        "input", metavar="INPUT", help="an image, a volume, a .npy array, a saved hierarchy, or -"
    )
    level = parser.add_mutually_exclusive_group()
    level.add_argument(
        "-n", "--count", type=whole_number(1), help=f"how many {noun} (default: {count})"
    )
    level.add_argument(
        "--max-sigma",
        type=float,
        metavar="SIGMA",
        help=f"instead, the fewest {noun} with at most this root mean square error",
    )
    level.add_argument(
        "--max-cost",
        type=float,
        metavar="COST",
        help="instead, stop before a merge that adds more squared error than this; with objects, "
        "one whose chance of joining two is higher (try 0.5)",
    )
    level.add_argument(
        "--markers",
        metavar="FILE",
        help=f"instead, grow the {noun} from an image of numbers or of scribbles in colour",
    )
    if noun == "regions":
        parser.add_argument(
            "--min-area",
            type=whole_number(1),
            metavar="PIXELS",
            help="the least size of a region",
        )
    parser.add_argument(
        "--refine", action="store_true", help="lower the error further, at the same count"
    )
    parser.set_defaults(noun=noun, min_area=None, scheduler=None)
    outputs = parser.add_argument_group("outputs")
    for name, text in OUTPUTS.items():
        short = ["-o"] if name == "output" else []
        outputs.add_argument(*short, f"--{name}", metavar="FILE", help=text)
    building = parser.add_argument_group("building the hierarchy")
    building.add_argument(
        "--mask",
        default=argparse.SUPPRESS,
        metavar="FILE",
        help="an image that is black or transparent where pixels are to be left out",
    )
    building.add_argument(
        "--space",
        choices=SPACES,
        default=argparse.SUPPRESS,
        help="where to measure error (default: the values as given)",
    )
    building.add_argument(
        "--channel-axis",
        type=_axis,
        default=argparse.SUPPRESS,
        metavar="AXIS",
        help='the axis of an array or stack that holds its bands, or "none" for a volume',
    )
    building.add_argument(
        "--alpha",
        action=argparse.BooleanOptionalAction,
        default=argparse.SUPPRESS,
        help="take the last band for opacity, or for data (default: by how it behaves)",
    )
    building.add_argument(
        "--spacing",
        type=_numbers,
        default=argparse.SUPPRESS,
        metavar="Z,Y,X",
        help="the size of a pixel along each axis (default: as the file states it)",
    )
    building.add_argument(
        "--band-weights",
        type=lambda text: text if text == "standardize" else _numbers(text),
        default=argparse.SUPPRESS,
        metavar="W,W,...",
        help='a factor for each band, or "standardize"',
    )
    add_svg_options(parser)
    add_common(parser)
    return building


def off_the_tree(args: argparse.Namespace) -> list[str]:
    """The flags that make a cut which is no level of the hierarchy."""
    return [flag_of(name) for name in ("refine", "min_area", "markers") if getattr(args, name)]


def building_flags(args: argparse.Namespace) -> list[str]:
    """The options that build the same hierarchy again, without the names of the user's folders."""
    given = {name: getattr(args, name) for name in BUILDING_OPTIONS if name in args}
    if "mask" in given:
        from huetree.reports.explorer import beside_image

        given["mask"] = beside_image(given["mask"], args.input)
    if args.page is not None:
        given["page"] = args.page
    if args.max_pixels != MAX_PIXELS:
        given["max_pixels"] = args.max_pixels
    return [_as_flag(name.replace("_", "-"), value) for name, value in given.items()]


def _as_flag(name: str, value: object) -> str:
    if isinstance(value, tuple):
        value = ",".join(map(str, value))
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name}={'none' if value is None else value}"


def _axis(text: str) -> int | None:
    if text.lower() != "none" and text not in map(str, range(-4, 4)):
        raise argparse.ArgumentTypeError(f'must be from -4 to 3 or "none", not {text!r}')
    return None if text.lower() == "none" else int(text)


def _numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be numbers with commas, not {text!r}") from None
