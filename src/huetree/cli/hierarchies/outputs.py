"""Checking the names of outputs, and writing them."""

import argparse
import io
from pathlib import Path

import numpy as np

from huetree.cli.batch import check_outputs
from huetree.cli.hierarchies.arguments import building_flags, off_the_tree
from huetree.cli.svg_options import svg_options
from huetree.formats.atomic import already_exists
from huetree.formats.svg import is_svg
from huetree.formats.volumes import zarr_stores
from huetree.formats.volumes.writing import label_format, raster_format
from huetree.jobs.batches.inputs import STANDARD_STREAM
from huetree.jobs.batches.outputs import is_folder, write_output
from huetree.regions.hierarchy import Hierarchy
from huetree.regions.regions import Regions

TEXT_OUTPUTS = ("table", "adjacency", "polygons", "curve", "linkage", "html")
SUFFIXES = {"curve": ("csv", "png", "svg", "pdf"), "html": ("html", "htm", ""), "tree": ("npz", "")}
SUFFIXES |= dict.fromkeys(("table", "adjacency", "linkage"), ("csv", "txt", ""))
RASTERS = {"output": "save", "overlay": "save_overlay", "labels": "save_labels"}


def is_plain_folder(name: str) -> bool:
    return is_folder(name) and Path(name).suffix.lower() != ".zarr"


def check_targets(
    targets: dict[str, str], formats: dict[str, str | None], args: argparse.Namespace
) -> None:
    """As `check_outputs`, where some may be Zarr stores, which are folders."""
    stores = [target for name, target in targets.items() if formats[name] == "zarr"]
    if len({Path(store).resolve() for store in stores}) < len(stores):
        raise ValueError(f"two outputs have the same name: {', '.join(stores)}")
    for store in stores:
        zarr_stores.check_replaceable(store)
        if Path(store).exists() and not args.force:
            raise already_exists(store)
    check_outputs([target for target in targets.values() if target not in stores], args)


def format_of(name: str, target: str) -> str | None:
    """The format that an output's name asks for, checked before any work."""
    if target == STANDARD_STREAM:
        return None
    if name == "output" and is_svg(target, None):
        return "svg"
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


def write_outputs(
    targets: dict[str, str],
    formats: dict[str, str | None],
    hierarchy: Hierarchy,
    regions: Regions,
    args: argparse.Namespace,
) -> None:
    """All files are made before anything is written, so that a refusal leaves nothing behind."""
    stores = [name for name in targets if formats[name] == "zarr"]
    files = {
        name: _encode(name, formats[name], hierarchy, regions, args)
        for name in targets
        if name not in stores
    }
    for name in stores:
        Path(targets[name]).parent.mkdir(parents=True, exist_ok=True)
        getattr(regions, RASTERS[name])(targets[name], "zarr")
    for name, data in files.items():
        write_output(targets[name], data, text=name in TEXT_OUTPUTS)


def _encode(
    name: str, format: str | None, hierarchy: Hierarchy, regions: Regions, args: argparse.Namespace
) -> bytes:
    file = io.BytesIO()
    match name:
        case "output":
            regions.save(file, format or regions.format, **svg_options(args, format))
        case "overlay":
            regions.save_overlay(file, format)
        case "labels":
            regions.save_labels(file, format)
        case "table":
            regions.save_table(file)
        case "adjacency":
            regions.save_adjacency(file)
        case "polygons":
            regions.polygons().save(file, format)
        case "curve":
            from huetree.reports.curve import save_curve

            save_curve(hierarchy, file, format, _shown_name(args.input))
        case "linkage":
            np.savetxt(file, hierarchy.linkage(max(regions.count, 1)), "%.10g", ",")
        case "html":
            from huetree.reports.explorer import explorer_page

            page = explorer_page(
                hierarchy,
                args.input,
                building_flags(args),
                regions.count,
                unshown=off_the_tree(args),
            )
            file.write(page.encode(errors="replace"))
        case "tree":
            hierarchy.save(file)
    return file.getvalue()


def _shown_name(path: str) -> str:
    return Path(path).name.encode(errors="replace").decode()
