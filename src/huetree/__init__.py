"""Reduce an image to a few colours or a few regions."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from huetree import metrics as metrics
    from huetree.formats.errors import ImageError as ImageError
    from huetree.formats.inputs import load as load
    from huetree.jobs.cluster import cluster as cluster
    from huetree.jobs.compare import compare as compare
    from huetree.jobs.fit_palette import fit_palette as fit_palette
    from huetree.jobs.poster import poster as poster
    from huetree.jobs.quantize import quantize as quantize
    from huetree.jobs.read import read as read
    from huetree.jobs.remap import remap as remap
    from huetree.jobs.segment import segment as segment
    from huetree.palettes import methods as methods
    from huetree.palettes.indexed import Indexed as Indexed
    from huetree.palettes.palette import Palette as Palette
    from huetree.posters.poster import Poster as Poster
    from huetree.regions.hierarchy import Hierarchy as Hierarchy
    from huetree.regions.regions import Regions as Regions

# Each name is imported on first use, so that a command loads only what it runs.
_HOMES = {
    "Animation": "animation.animation",
    "Hierarchy": "regions.hierarchy",
    "ImageError": "formats.errors",
    "Indexed": "palettes.indexed",
    "Palette": "palettes.palette",
    "Poster": "posters.poster",
    "Regions": "regions.regions",
    "cluster": "jobs.cluster",
    "compare": "jobs.compare",
    "fit_palette": "jobs.fit_palette",
    "load": "formats.inputs",
    "poster": "jobs.poster",
    "quantize": "jobs.quantize",
    "quantize_animation": "jobs.quantize_animation",
    "read": "jobs.read",
    "remap": "jobs.remap",
    "segment": "jobs.segment",
    "shrink": "jobs.shrink",
}
_MODULES = {"methods": "palettes.methods", "metrics": "metrics"}

__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return import_module(f"{__name__}.{_MODULES[name]}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
