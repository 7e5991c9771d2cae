"""What `segment` and `cluster` share: build or load a hierarchy, cut it, write what is asked."""

import argparse
import io
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from huetree.cli.batch import check_outputs, finish
from huetree.cli.console import progress, say
from huetree.cli.options import add_common, given, whole_number
from huetree.cli.wording import flag_of
from huetree.core.checks import check_number
from huetree.core.color import SPACES
from huetree.core.progress import reporting, stage
from huetree.formats.atomic import already_exists
from huetree.formats.reading import MAX_PIXELS, open_binary
from huetree.formats.volumes import zarr_stores
from huetree.formats.volumes.lazy import LazyRaster, in_blocks, is_lazy, open_lazy
from huetree.formats.volumes.reading import load_raster
from huetree.formats.volumes.writing import check_holds_volumes, raster_format
from huetree.jobs.batches.inputs import STANDARD_STREAM, Input, single_input
from huetree.jobs.batches.outputs import is_folder, write_output
from huetree.jobs.regions.inputs import check_spacing
from huetree.regions.hierarchy import Hierarchy
from huetree.regions.regions import Regions, label_format
from huetree.regions.tables import encode_csv
from huetree.reports.curve import encode_plot, plot_sigma, sigma_curve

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
TEXT_OUTPUTS = ("table", "adjacency", "polygons", "curve", "linkage", "html")
SUFFIXES = {"curve": ("csv", "png", "svg", "pdf"), "html": ("html", "htm", ""), "tree": ("npz", "")}
SUFFIXES |= dict.fromkeys(("table", "adjacency", "linkage"), ("csv", "txt", ""))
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
RASTERS = {"output": "save", "overlay": "save_overlay", "labels": "save_labels"}
# With pictures and labels as Zarr, these need no whole image in memory.
LAZY_OUTPUTS = ("table", "curve", "linkage")
MOST_THRESHOLDS_SHOWN = 8
ZIP_SIGNATURE = b"PK\x03\x04"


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
    parser.set_defaults(default_count=count, noun=noun, min_area=None, scheduler=None)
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
    add_common(parser)
    return building


def _axis(text: str) -> int | None:
    if text.lower() != "none" and text not in map(str, range(-4, 4)):
        raise argparse.ArgumentTypeError(f'must be from -4 to 3 or "none", not {text!r}')
    return None if text.lower() == "none" else int(text)


def _numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be numbers with commas, not {text!r}") from None


def run(args: argparse.Namespace, build: Callable[..., Hierarchy]) -> int:
    start = time.perf_counter()
    targets = {name: getattr(args, name) for name in OUTPUTS if getattr(args, name) is not None}
    folder = targets.pop("output") if _is_plain_folder(args.output or "") else None
    formats = {name: _format_of(name, target) for name, target in targets.items()}
    for name in ("max_sigma", "max_cost"):
        if getattr(args, name) is not None:
            check_number(name, getattr(args, name), 0)
    stores = {name: targets[name] for name, format in formats.items() if format == "zarr"}
    _check_stores(list(stores.values()), args.force)
    check_outputs([targets[name] for name in targets if name not in stores], args)
    if args.linkage and (flags := _off_the_tree(args)):
        raise ValueError(f"these regions are not the leaves of --linkage: leave out {flags[0]}")
    item = single_input(args.input)
    with progress(item.name) as advance, reporting(advance):
        with stage(0.25 if args.refine else 0.7):
            hierarchy = _hierarchy(item, args, build, formats)
        with stage(0.9 if args.refine else 0.2):
            regions = _cut(hierarchy, args)
        noun = "regions" if hierarchy.connectivity else "clusters"
        if folder or not targets:
            formats["output"] = regions.format
            extension = regions.format.replace("tiff", "tif")
            targets["output"] = _bare(item).beside(f"-{regions.count}-{noun}.{extension}", folder)
            if extension == "zarr":
                stores["output"] = targets["output"]
                _check_stores([targets["output"]], args.force)
            else:
                check_outputs([targets["output"]], args)
        # All are made before any is written, so that a refusal leaves nothing behind.
        names = [name for name in targets if name not in stores]
        files = {name: _encode(name, formats[name], hierarchy, regions, args) for name in names}
        for name, target in stores.items():
            Path(target).parent.mkdir(parents=True, exist_ok=True)
            getattr(regions, RASTERS[name])(target, "zarr")
        for name, data in files.items():
            write_output(targets[name], data, text=name in TEXT_OUTPUTS)
    thresholds = None if hierarchy.connectivity else regions.thresholds
    if not args.quiet:
        summary = f"{regions.count:,} {noun}, sigma {regions.sigma:.4g}"
        if thresholds is not None and 0 < len(thresholds) <= MOST_THRESHOLDS_SHOWN:
            summary += f", thresholds {' '.join(f'{value:g}' for value in thresholds)}"
        say(f"{item.name} -> {', '.join(targets.values())}: {summary}")
    figures: dict[str, Any] = {"count": regions.count, "sigma": regions.sigma}
    figures |= {"min_count": hierarchy.min_count, "max_count": hierarchy.max_count}
    if thresholds is not None:
        figures["thresholds"] = thresholds.tolist()
    seconds = round(time.perf_counter() - start, 3)
    return finish([{"input": item.name, **targets, **figures, "seconds": seconds}], args)


def _is_plain_folder(name: str) -> bool:
    return is_folder(name) and Path(name).suffix.lower() != ".zarr"


def _check_stores(targets: list[str], force: bool) -> None:
    """As `check_outputs`, for Zarr stores, which are folders."""
    if len({Path(target).resolve() for target in targets}) < len(targets):
        raise ValueError(f"two outputs have the same name: {', '.join(targets)}")
    for target in targets:
        zarr_stores.check_replaceable(target)
        if Path(target).exists() and not force:
            raise already_exists(target)


def _bare(item: Input) -> Input:
    """The input with one extension, where it has two."""
    is_double = item.relative.name.lower().endswith(".nii.gz")
    return item._replace(relative=item.relative.with_suffix("")) if is_double else item


def _off_the_tree(args: argparse.Namespace) -> list[str]:
    """The flags that make a cut which is no level of the hierarchy."""
    return [flag_of(name) for name in ("refine", "min_area", "markers") if getattr(args, name)]


def _format_of(name: str, target: str) -> str | None:
    """The format that an output's name asks for, checked before any work."""
    if target == STANDARD_STREAM:
        return None
    if name in ("output", "overlay"):
        return raster_format(target)
    if name == "labels":
        return label_format(target)
    if name == "polygons":
        from huetree.formats.geo.layers import layer_format

        return layer_format(target)
    suffix = Path(target).suffix.lower().lstrip(".")
    if suffix not in SUFFIXES[name]:
        listed = " or ".join(f".{each}" for each in SUFFIXES[name] if each)
        raise ValueError(f"cannot write the {name} to {target}: use {listed}")
    return suffix


def _hierarchy(
    item: Input,
    args: argparse.Namespace,
    build: Callable[..., Hierarchy],
    formats: dict[str, str | None],
) -> Hierarchy:
    options = {name: getattr(args, name) for name in BUILDING_OPTIONS if name in args}
    if _is_saved(item):
        if unused := [*options, *given(args, ("page", "scheduler"))]:
            flag = unused[0].replace("_", "-")
            raise ValueError(f"--{flag} needs an image: {item.name} is a finished hierarchy")
        saved = Hierarchy.load(item.source(), threads=args.threads, max_pixels=args.max_pixels)
        if saved.connectivity and args.noun == "clusters":
            raise ValueError(f"{item.name} holds connected regions: use huetree segment")
        return saved
    read = partial(load_raster, max_pixels=args.max_pixels)
    axis, steps = options.pop("channel_axis", "auto"), check_spacing(options.get("spacing"))
    raster: Any
    if args.noun == "regions" and args.page is None and is_lazy(item.name):
        raster = replace(open_lazy(item.name, axis, len(steps) == 3), max_pixels=args.max_pixels)
        _check_fits(raster, args, formats)
    else:
        raster = read(
            item.source(), page=args.page, channel_axis=axis, prefer_volume=len(steps) == 3
        )
        if args.scheduler:
            raster = replace(in_blocks(raster), max_pixels=args.max_pixels)
    if is_volume := len(getattr(raster, "shape", ())) == 3:
        for format in filter(None, map(formats.get, RASTERS)):
            check_holds_volumes(format)
    if "mask" in options and not (is_lazy(raster) and is_lazy(options["mask"])):
        options["mask"] = read(options["mask"], channel_axis="last", prefer_volume=is_volume)
    return build(raster, threads=args.threads, **options)


def _check_fits(raster: LazyRaster, args: argparse.Namespace, formats: dict[str, Any]) -> None:
    """Refuse, before the long work, what cannot be done block by block."""
    for flag in _off_the_tree(args):
        raster.check_fits(flag)
    for name, format in formats.items():
        if name not in LAZY_OUTPUTS and (format != "zarr" or name == "overlay"):
            raster.check_fits(f"{flag_of(name)} {getattr(args, name)}")


def _is_saved(item: Input) -> bool:
    if zarr_stores.is_store(item.name):
        return False
    with open_binary(item.source()) as file:
        return file.read(len(ZIP_SIGNATURE)) == ZIP_SIGNATURE


def _cut(hierarchy: Hierarchy, args: argparse.Namespace) -> Regions:
    count = args.count
    if all(level is None for level in (count, args.max_sigma, args.max_cost, args.markers)):
        # Nobody asked for this count, so it gives way without a warning.
        count = max(min(args.default_count, hierarchy.max_count), hierarchy.min_count, 1)
    return hierarchy.cut(
        count,
        max_sigma=args.max_sigma,
        max_cost=args.max_cost,
        markers=args.markers,
        min_area=args.min_area,
        refine=args.refine,
    )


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
        case "adjacency":
            file.write(encode_csv(regions.adjacency()))
        case "polygons":
            regions.polygons().save(file, format)
        case "curve" if format in ("csv", None):
            file.write(encode_csv(sigma_curve(hierarchy)))
        case "curve":
            file.write(encode_plot(plot_sigma({_shown_name(args.input): hierarchy}), str(format)))
        case "linkage":
            np.savetxt(file, hierarchy.linkage(max(regions.count, 1)), "%.10g", ",")
        case "html":
            from huetree.reports.explorer import explorer_page

            page = explorer_page(
                hierarchy, args.input, _repeated(args), regions.count, unshown=_off_the_tree(args)
            )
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
