"""Building or loading a hierarchy, cutting it, and writing what is asked."""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from huetree.cli.batch import finish
from huetree.cli.console import progress, say
from huetree.cli.hierarchies.arguments import BUILDING_OPTIONS, OUTPUTS, off_the_tree
from huetree.cli.hierarchies.outputs import (
    RASTERS,
    check_targets,
    format_of,
    is_plain_folder,
    write_outputs,
)
from huetree.cli.options import given
from huetree.cli.svg_options import svg_options
from huetree.cli.wording import flag_of
from huetree.core.checks import check_number
from huetree.core.progress import reporting, stage
from huetree.formats.reading import open_binary
from huetree.formats.volumes import zarr_stores
from huetree.formats.volumes.reading import is_lazy, load_raster
from huetree.formats.volumes.writing import check_holds_volumes
from huetree.jobs.batches.inputs import Input, single_input
from huetree.jobs.regions.inputs import check_spacing
from huetree.regions.hierarchy import Hierarchy
from huetree.regions.regions import Regions

if TYPE_CHECKING:
    from huetree.formats.volumes.lazy import LazyRaster

# With pictures and labels as Zarr, these need no whole image in memory.
LAZY_OUTPUTS = ("table", "curve", "linkage")
MOST_THRESHOLDS_SHOWN = 8
ZIP_SIGNATURE = b"PK\x03\x04"


def run(args: argparse.Namespace, build: Callable[..., Hierarchy]) -> int:
    start = time.perf_counter()
    targets = {name: getattr(args, name) for name in OUTPUTS if getattr(args, name) is not None}
    folder = targets.pop("output") if is_plain_folder(args.output or "") else None
    formats = {name: format_of(name, target) for name, target in targets.items()}
    _check_options(args, formats.get("output"))
    check_targets(targets, formats, args)
    item = single_input(args.input)
    with progress(item.name) as advance, reporting(advance):
        with stage(0.25 if args.refine else 0.7):
            hierarchy = _hierarchy(item, args, build, formats)
        with stage(0.9 if args.refine else 0.2):
            regions = _cut(hierarchy, args)
        if folder or not targets:
            formats["output"] = regions.format
            ending = f"-{regions.count}-{_noun(hierarchy)}.{regions.format.replace('tiff', 'tif')}"
            targets["output"] = _bare(item).beside(ending, folder)
            check_targets({"output": targets["output"]}, formats, args)
        write_outputs(targets, formats, hierarchy, regions, args)
    thresholds = None if hierarchy.connectivity else regions.thresholds
    if not args.quiet:
        summary = f"{regions.count:,} {_noun(hierarchy)}, sigma {regions.sigma:.4g}"
        if thresholds is not None and 0 < len(thresholds) <= MOST_THRESHOLDS_SHOWN:
            summary += f", thresholds {' '.join(f'{value:.10g}' for value in thresholds)}"
        say(f"{item.name} -> {', '.join(targets.values())}: {summary}")
    record: dict[str, Any] = {"input": item.name, **targets}
    record |= {"count": regions.count, "sigma": regions.sigma}
    record |= {"min_count": hierarchy.min_count, "max_count": hierarchy.max_count}
    if thresholds is not None:
        record["thresholds"] = thresholds.tolist()
    return finish([record | {"seconds": round(time.perf_counter() - start, 3)}], args)


def _check_options(args: argparse.Namespace, format: str | None) -> None:
    """Refuse now what the calls would refuse only after the build."""
    svg_options(args, format)
    for name in ("max_sigma", "max_cost"):
        if getattr(args, name) is not None:
            check_number(name, getattr(args, name), 0)
    if args.linkage and (flags := off_the_tree(args)):
        raise ValueError(f"these regions are not the leaves of --linkage: leave out {flags[0]}")


def _noun(hierarchy: Hierarchy) -> str:
    return "regions" if hierarchy.connectivity else "clusters"


def _bare(item: Input) -> Input:
    """The input with one extension, where it has two."""
    is_double = item.relative.name.lower().endswith(".nii.gz")
    return item._replace(relative=item.relative.with_suffix("")) if is_double else item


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
        from huetree.formats.volumes.lazy import open_lazy

        raster = replace(open_lazy(item.name, axis, len(steps) == 3), max_pixels=args.max_pixels)
        _check_fits(raster, args, formats)
    else:
        raster = read(
            item.source(), page=args.page, channel_axis=axis, prefer_volume=len(steps) == 3
        )
        if args.scheduler:
            from huetree.formats.volumes.lazy import in_blocks

            raster = replace(in_blocks(raster), max_pixels=args.max_pixels)
    if is_volume := len(getattr(raster, "shape", ())) == 3:
        for format in filter(None, map(formats.get, RASTERS)):
            check_holds_volumes(format)
    if "mask" in options and not (is_lazy(raster) and is_lazy(options["mask"])):
        options["mask"] = read(options["mask"], channel_axis="last", prefer_volume=is_volume)
    return build(raster, threads=args.threads, **options)


def _check_fits(raster: "LazyRaster", args: argparse.Namespace, formats: dict[str, Any]) -> None:
    """Refuse, before the long work, what cannot be done block by block."""
    for flag in off_the_tree(args):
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
        count = max(hierarchy.usual_count, 1)
    return hierarchy.cut(
        count,
        max_sigma=args.max_sigma,
        max_cost=args.max_cost,
        markers=args.markers,
        min_area=args.min_area,
        refine=args.refine,
    )
