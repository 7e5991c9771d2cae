"""`segment`: the hierarchy of connected regions."""

from huetree.core.checks import check_choice, check_number, check_threads
from huetree.core.color import Space
from huetree.formats.arrays import ChannelAxis
from huetree.formats.inputs import ImageSource
from huetree.jobs.regions.inputs import load_bands
from huetree.regions.hierarchy import Hierarchy
from huetree.regions.merging.building import MAX_SMOOTHNESS, build_tree


def segment(
    image: ImageSource,
    *,
    mask: ImageSource | None = None,
    connectivity: int = 4,
    space: Space | None = None,
    smoothness: float = 0.0,
    channel_axis: ChannelAxis = "auto",
    alpha: bool | None = None,
    threads: int | None = None,
) -> Hierarchy:
    """Divide an image into connected regions, for every count at once.

    The two neighbours whose union adds the least squared error merge, again and again
    (M. V. Kharinov, A model of quasi-optimal hierarchical segmentation of a colour image, 2015).

    Args:
        image: a path, a binary file, a PIL image, a rasterio dataset, or a NumPy or xarray array
            of any type, range and number of bands. Pixels that have no data, are NaN or are fully
            transparent are masked.
        mask: an `(H, W)` array or an image, true or non-zero for the pixels to segment.
        connectivity: 4, or 8 to let regions connect at corners.
        space: "oklab" or "lab" to measure error there. By default, the values as given.
        smoothness: how much compact regions are preferred to a low error. 1 suits superpixels,
            at any image size and depth.
        channel_axis: the axis of a 3-D array that holds its bands, or None if it has none. It is
            needed unless the last has at most 4 entries, or at most 16 and fewer than both others.
        alpha: whether the last band is opacity. By default it is if it is placed or marked so, and
            most of its values above zero are fully opaque.
        threads: the number of cores to use, by default all. It does not change the result.

    >>> import huetree as ht
    >>> tree = ht.segment([[0, 1, 50, 51], [1, 0, 52, 9]])
    >>> tree.cut(3).labels.tolist()
    [[1, 1, 3, 3], [1, 1, 3, 2]]
    """
    connectivity = int(check_choice("connectivity", connectivity, (4, 8)))
    smoothness = check_number("smoothness", smoothness, 0, MAX_SMOOTHNESS)
    threads = check_threads(threads)
    bands = load_bands(image, mask, space, threads, channel_axis=channel_axis, alpha=alpha)
    tree = build_tree(bands, bands.mask, connectivity, smoothness, threads)
    return Hierarchy(tree, bands, connectivity, smoothness, _threads=threads)
