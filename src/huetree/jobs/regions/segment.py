"""`segment`: the hierarchy of connected regions."""

from collections.abc import Sequence
from typing import Any, Literal

from huetree.core.checks import check_choice, check_number, check_threads
from huetree.core.color import Space
from huetree.core.progress import Progress, reporting, stage
from huetree.formats.arrays import ChannelAxis
from huetree.formats.inputs import ImageSource
from huetree.formats.volumes.reading import is_lazy
from huetree.jobs.regions.inputs import check_connectivity, load_bands
from huetree.regions.band_weights import BandWeights
from huetree.regions.bands import check_edges
from huetree.regions.features import Features
from huetree.regions.hierarchy import Hierarchy
from huetree.regions.merging.building import MAX_SMOOTHNESS, build_grid_tree
from huetree.regions.merging.grid import Grid

CRITERIA = ("error", "objects")


def segment(
    image: ImageSource,
    *,
    criterion: Literal["error", "objects"] = "error",
    mask: ImageSource | None = None,
    connectivity: int | None = None,
    space: Space | None = None,
    smoothness: float | None = None,
    channel_axis: ChannelAxis = "auto",
    alpha: bool | None = None,
    spacing: Sequence[float] | None = None,
    band_weights: BandWeights | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Hierarchy:
    """Divide an image or a volume into connected regions, for every count at once.

    The two neighbours whose union adds the least squared error merge, again and again
    (M. V. Kharinov, A model of quasi-optimal hierarchical segmentation of a colour image, 2015).

    Args:
        image: a path, a binary file, a PIL image, a rasterio dataset, a nibabel image, or a NumPy,
            xarray or Zarr array of any type, range and number of bands. Pixels that have no data,
            are NaN or are fully transparent are masked. A Dask array or a Zarr store is merged
            block by block on Dask's current scheduler, and its cuts have lazy labels.
        criterion: "error" keeps the picture as faithful as can be. "objects" merges the last few
            hundred regions by colour, texture and outline, as people would.
        mask: an array or an image of the same size, true or non-zero for the pixels to segment.
        connectivity: 4 by default, or 8 to let regions connect at corners. In a volume, 6 by
            default, 18 or 26.
        space: "oklab" or "lab" to measure error there. By default, the values as given.
        smoothness: how much compact regions are preferred to a low error. 1 suits superpixels,
            at any image size and depth. It is 0 by default, or 1 for objects.
        channel_axis: the axis of an array that holds its bands, or None if it has none, which
            makes a 3-D array a volume. It is needed unless the last of three axes has at most 4
            entries, or at most 16 and fewer than both others.
        alpha: whether the last band is opacity. By default it is if it is placed or marked so, and
            most of its values above zero are fully opaque.
        spacing: the size of a pixel along each axis, by default as the file states it. It weighs
            the borders for `smoothness`, and gives tables in real units.
        band_weights: a factor for each band, or "standardize" to divide each by its standard
            deviation. Sigma is that of the weighted values, but tables stay in the image's units.
        threads: the number of cores to use, by default all. It does not change the result.
        progress: a function that is called with the share done, from 0 to 1. It cancels the call
            by raising.

    >>> import huetree as ht
    >>> tree = ht.segment([[0, 1, 50, 51], [1, 0, 52, 9]])
    >>> tree.cut(3).labels.tolist()
    [[1, 1, 3, 3], [1, 1, 3, 2]]
    """
    for_objects = check_choice("criterion", criterion, CRITERIA) == "objects"
    smoothness = float(for_objects) if smoothness is None else smoothness
    smoothness = check_number("smoothness", smoothness, 0, MAX_SMOOTHNESS)
    threads = check_threads(threads)
    reading: dict[str, Any] = {"mask": mask, "space": space, "threads": threads, "alpha": alpha}
    reading |= {"channel_axis": channel_axis, "spacing": spacing, "band_weights": band_weights}
    with reporting(progress):
        if is_lazy(image):
            from huetree.jobs.chunked.regions import segment_lazily

            merging = {"connectivity": connectivity, "smoothness": smoothness}
            return segment_lazily(image, segment, criterion=criterion, **reading, **merging)
        bands = load_bands(image, **reading)
        connectivity = check_connectivity(connectivity, bands.mask.ndim)
        check_edges(bands.mask.shape, connectivity)
        features, grid = Features.of(bands), Grid(bands.mask.ndim, connectivity, bands.spacing)
        with stage(0.85 if for_objects else 1):
            tree = build_grid_tree(features, bands.mask, grid, smoothness, threads)
        if for_objects:
            from huetree.regions.objects.grouping import follow_objects

            tree = follow_objects(tree, bands, features, grid, threads)
        return Hierarchy(tree, bands, connectivity, smoothness, _threads=threads)
