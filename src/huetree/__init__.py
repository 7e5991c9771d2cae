"""Reduce an image to a few colours or a few regions."""

from typing import TYPE_CHECKING

from huetree.core.lazy_names import lazy_names

if TYPE_CHECKING:
    from huetree import metrics as metrics
    from huetree.animation.animation import Animation as Animation
    from huetree.animation.frames import Frames as Frames
    from huetree.formats.errors import ImageError as ImageError
    from huetree.formats.inputs import load as load
    from huetree.formats.picture import Picture as Picture
    from huetree.jobs.batches.compare import Comparison as Comparison
    from huetree.jobs.batches.compare import compare_files as compare_files
    from huetree.jobs.batches.outcomes import Outcome as Outcome
    from huetree.jobs.batches.palette import FoundPalette as FoundPalette
    from huetree.jobs.batches.palette import palette_of_files as palette_of_files
    from huetree.jobs.batches.quantize import quantize_files as quantize_files
    from huetree.jobs.batches.shrink import shrink_files as shrink_files
    from huetree.jobs.color_shares import color_shares as color_shares
    from huetree.jobs.compare import compare as compare
    from huetree.jobs.fit_palette import fit_palette as fit_palette
    from huetree.jobs.load_frames import load_frames as load_frames
    from huetree.jobs.poster import poster as poster
    from huetree.jobs.quantize import quantize as quantize
    from huetree.jobs.quantize_animation import quantize_animation as quantize_animation
    from huetree.jobs.read import read as read
    from huetree.jobs.regions.cluster import cluster as cluster
    from huetree.jobs.regions.segment import segment as segment
    from huetree.jobs.regions.segment_graph import segment_graph as segment_graph
    from huetree.jobs.remap import remap as remap
    from huetree.jobs.resize import resize as resize
    from huetree.jobs.shrink import shrink as shrink
    from huetree.jobs.swatches import swatches as swatches
    from huetree.palettes import dithers as dithers
    from huetree.palettes import methods as methods
    from huetree.palettes.indexed import Indexed as Indexed
    from huetree.palettes.palette import Palette as Palette
    from huetree.palettes.swatches import Swatches as Swatches
    from huetree.posters.poster import Poster as Poster
    from huetree.regions.hierarchy import Hierarchy as Hierarchy
    from huetree.regions.regions import Regions as Regions
    from huetree.shrinking.shrunk import Shrunk as Shrunk

_HOMES = {
    "Animation": "animation.animation",
    "Comparison": "jobs.batches.compare",
    "FoundPalette": "jobs.batches.palette",
    "Frames": "animation.frames",
    "Hierarchy": "regions.hierarchy",
    "ImageError": "formats.errors",
    "Indexed": "palettes.indexed",
    "Outcome": "jobs.batches.outcomes",
    "Palette": "palettes.palette",
    "Picture": "formats.picture",
    "Poster": "posters.poster",
    "Regions": "regions.regions",
    "Shrunk": "shrinking.shrunk",
    "Swatches": "palettes.swatches",
    "cluster": "jobs.regions.cluster",
    "color_shares": "jobs.color_shares",
    "compare": "jobs.compare",
    "compare_files": "jobs.batches.compare",
    "dithers": "palettes.dithers",
    "fit_palette": "jobs.fit_palette",
    "load": "formats.inputs",
    "load_frames": "jobs.load_frames",
    "methods": "palettes.methods",
    "metrics": "metrics",
    "palette_of_files": "jobs.batches.palette",
    "poster": "jobs.poster",
    "quantize": "jobs.quantize",
    "quantize_animation": "jobs.quantize_animation",
    "quantize_files": "jobs.batches.quantize",
    "read": "jobs.read",
    "remap": "jobs.remap",
    "resize": "jobs.resize",
    "segment": "jobs.regions.segment",
    "segment_graph": "jobs.regions.segment_graph",
    "shrink": "jobs.shrink",
    "shrink_files": "jobs.batches.shrink",
    "swatches": "jobs.swatches",
}

# A type checker is to see the imports above and nothing else, so that it finds a misspelt name.
if not TYPE_CHECKING:
    __getattr__, __dir__, __all__ = lazy_names(__name__, _HOMES)
