"""What `segment` and `cluster` share: build or load a hierarchy, cut it, write what is asked."""

import argparse
import io
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from huetree.cli.batch import finish
from huetree.cli.console import progress, say
from huetree.cli.files import (
    STANDARD_STREAM,
    Input,
    check_outputs,
    is_folder,
    single_input,
    write_output,
)
from huetree.cli.options import add_common, whole_number
from huetree.core.checks import check_number
from huetree.core.color import SPACES
from huetree.formats.inputs import load
from huetree.formats.reading import MAX_PIXELS, open_binary
from huetree.formats.writing import choose_format
from huetree.regions.hierarchy import Hierarchy
from huetree.regions.regions import Regions, encode_csv, label_format
from huetree.reports.curve import encode_plot, plot_sigma, sigma_curve

# Each output's option, and its help.
OUTPUTS = {
    "output": "the mean-colour picture (default: beside the input, if no other output is named)",
    "overlay": "the boundaries over the image",
    "labels": "the labels, as a grey PNG or TIFF",
    "table": "each region's area, mean, spread, centroid and box, as CSV",
    "curve": "sigma at every count, as .csv, or plotted as .png, .svg or .pdf",
    "linkage": "the levels above the cut as a SciPy linkage matrix, in CSV",
    "html": "an offline page with a slider over the count",
    "tree": "the hierarchy and the image as .npz, to give as INPUT later",
}
TEXT_OUTPUTS = ("table", "curve", "linkage", "html")
SUFFIXES = {"curve": ("csv", "png", "svg", "pdf"), "html": ("html", "htm", ""), "tree": ("npz", "")}
SUFFIXES |= dict.fromkeys(("table", "linkage"), ("csv", "txt", ""))
# These are absent from the arguments unless given, as a saved hierarchy must refuse them.
BUILDING_OPTIONS = (
    "mask",
    "space",
    "channel_axis",
    "alpha",
    "connectivity",
    "smoothness",
    "superpixels",
)
ZIP_SIGNATURE = b"PK\x03\x04"


def add_arguments(parser: argparse.ArgumentParser, noun: str, count: int) -> Any:
    """Add the shared options, and return the group for those that shape the hierarchy."""
    parser.add_argument(
        "input", metavar="INPUT", help="an image, a .npy array, a saved hierarchy, or -"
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
    parser.add_argument(
        "--refine", action="store_true", help="lower the error further, at the same count"
    )
    parser.set_defaults(default_count=count, noun=noun)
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
        help="the axis of a .npy array that holds its bands: 0 for the first, -1 for the last",
    )
    building.add_argument(
        "--alpha",
        action=argparse.BooleanOptionalAction,
        default=argparse.SUPPRESS,
        help="take the last band for opacity, or for data (default: by how it behaves)",
    )
    add_common(parser)
    return building


def _axis(text: str) -> int | None:
    if text.lower() != "none" and text not in ("-3", "-2", "-1", "0", "1", "2"):
        raise argparse.ArgumentTypeError(f'must be from -3 to 2 or "none", not {text!r}')
    return None if text.lower() == "none" else int(text)


def run(args: argparse.Namespace, build: Callable[..., Hierarchy]) -> int:
    start = time.perf_counter()
    targets = {name: getattr(args, name) for name in OUTPUTS if getattr(args, name) is not None}
    folder = targets.pop("output") if is_folder(args.output or "") else None
    formats = {name: _format_of(name, target) for name, target in targets.items()}
    if args.max_sigma is not None:
        check_number("--max-sigma", args.max_sigma, 0)
    check_outputs(list(targets.values()), args)
    if args.refine and args.linkage:
        raise ValueError("refined regions are not the leaves of --linkage: leave out --refine")
    item = single_input(args.input)
    with progress(item.name):
        hierarchy = _hierarchy(item, args, build)
        regions = _cut(hierarchy, args)
        noun = "regions" if hierarchy.connectivity else "clusters"
        if folder or not targets:
            formats["output"] = regions.format
            extension = regions.format.replace("tiff", "tif")
            targets["output"] = item.beside(f"-{regions.count}-{noun}.{extension}", folder)
            check_outputs([targets["output"]], args)
        # All are made before any is written, so that a refusal leaves nothing behind.
        files = {name: _encode(name, formats[name], hierarchy, regions, args) for name in targets}
        for name, data in files.items():
            write_output(targets[name], data, text=name in TEXT_OUTPUTS)
    if not args.quiet:
        summary = f"{regions.count:,} {noun}, sigma {regions.sigma:.4g}"
        say(f"{item.name} -> {', '.join(targets.values())}: {summary}")
    figures = {"count": regions.count, "sigma": regions.sigma}
    figures |= {"min_count": hierarchy.min_count, "max_count": hierarchy.max_count}
    seconds = round(time.perf_counter() - start, 3)
    return finish([{"input": item.name, **targets, **figures, "seconds": seconds}], args)


def _format_of(name: str, target: str) -> str | None:
    """The format that an output's name asks for, checked before any work."""
    if target == STANDARD_STREAM:
        return None
    if name in ("output", "overlay"):
        return choose_format(target)
    if name == "labels":
        return label_format(target)
    suffix = Path(target).suffix.lower().lstrip(".")
    if suffix not in SUFFIXES[name]:
        listed = " or ".join(f".{each}" for each in SUFFIXES[name] if each)
        raise ValueError(f"cannot write the {name} to {target}: use {listed}")
    return suffix


def _hierarchy(item: Input, args: argparse.Namespace, build: Callable[..., Hierarchy]) -> Hierarchy:
    options = {name: getattr(args, name) for name in BUILDING_OPTIONS if name in args}
    with open_binary(item.source()) as file:
        is_saved = file.read(len(ZIP_SIGNATURE)) == ZIP_SIGNATURE
    if is_saved:
        if unused := [*options, *["page"] * (args.page is not None)]:
            flag = unused[0].replace("_", "-")
            raise ValueError(f"--{flag} needs an image: {item.name} is a finished hierarchy")
        saved = Hierarchy.load(item.source(), threads=args.threads, max_pixels=args.max_pixels)
        if saved.connectivity and args.noun == "clusters":
            raise ValueError(f"{item.name} holds connected regions: use huetree segment")
        return saved
    read = partial(load, max_pixels=args.max_pixels)
    if "mask" in options:
        options["mask"] = read(options["mask"], channel_axis="last")
    picture = read(item.source(), page=args.page, channel_axis=options.pop("channel_axis", "auto"))
    return build(picture, threads=args.threads, **options)


def _cut(hierarchy: Hierarchy, args: argparse.Namespace) -> Regions:
    count = args.count
    if count is None and args.max_sigma is None:
        # Nobody asked for this count, so it gives way without a warning.
        count = max(min(args.default_count, hierarchy.max_count), hierarchy.min_count, 1)
    return hierarchy.cut(count, max_sigma=args.max_sigma, refine=args.refine)


def _encode(
    name: str, format: str | None, hierarchy: Hierarchy, regions: Regions, args: argparse.Namespace
) -> memoryview:
    file = io.BytesIO()
    match name:
        case "output":
            regions.save(file, format or regions.format)
        case "overlay":
            regions.save_overlay(file, format)
        case "labels":
            regions.save_labels(file, format)
        case "table":
            regions.save_table(file)
        case "curve" if format in ("csv", None):
            file.write(encode_csv(sigma_curve(hierarchy)))
        case "curve":
            file.write(encode_plot(plot_sigma({_shown_name(args.input): hierarchy}), str(format)))
        case "linkage":
            np.savetxt(file, hierarchy.linkage(max(regions.count, 1)), "%.10g", ",")
        case "html":
            from huetree.reports.explorer import explorer_page

            page = explorer_page(hierarchy, args.input, _repeated(args), regions.count)
            file.write(page.encode(errors="replace"))
        case "tree":
            hierarchy.save(file)
    return file.getbuffer()


def _shown_name(path: str) -> str:
    return Path(path).name.encode(errors="replace").decode()


def _repeated(args: argparse.Namespace) -> list[str]:
    """The options that build the same hierarchy again, without the names of the user's folders."""
    given = {name: getattr(args, name) for name in BUILDING_OPTIONS if name in args}
    if "mask" in given:
        given["mask"] = Path(given["mask"]).name
    if args.page is not None:
        given["page"] = args.page
    if args.max_pixels != MAX_PIXELS:
        given["max_pixels"] = args.max_pixels
    return [_as_flag(name.replace("_", "-"), value) for name, value in given.items()]


def _as_flag(name: str, value: object) -> str:
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name}={'none' if value is None else value}"
