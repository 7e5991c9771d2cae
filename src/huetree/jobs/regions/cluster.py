"""`cluster`: the hierarchy of clusters that need not be connected."""

from collections.abc import Sequence

from huetree.core.checks import check_integer, check_threads
from huetree.core.color import Space
from huetree.core.progress import Progress, reporting
from huetree.formats.arrays import ChannelAxis
from huetree.formats.inputs import ImageSource
from huetree.jobs.regions.inputs import load_bands
from huetree.regions.band_weights import BandWeights
from huetree.regions.clusters.clustering import cluster_bands
from huetree.regions.hierarchy import Hierarchy


def cluster(
    image: ImageSource,
    *,
    superpixels: int | None = 1000,
    mask: ImageSource | None = None,
    space: Space | None = None,
    channel_axis: ChannelAxis = "auto",
    alpha: bool | None = None,
    spacing: Sequence[float] | None = None,
    band_weights: BandWeights | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Hierarchy:
    """Group an image's pixels by colour wherever they lie, for every count at once.

    Refined regions are merged by Ward's method, adjacent or not, so the squared error is convex in
    the count (M. V. Kharinov, A model of quasi-optimal hierarchical segmentation of a colour image,
    2015).

    Args:
        superpixels: the number of regions to start from, or the nearest number that the image and
            the mask allow. None starts from the distinct colours, with no regard for position,
            as an image of at most 32 colours always does.
        image, mask, space, channel_axis, alpha, spacing, band_weights, threads, progress: as in
            `segment`.

    >>> import huetree as ht
    >>> ht.cluster([[0, 90, 1, 91]]).cut(2).labels.tolist()
    [[1, 2, 1, 2]]
    """
    count = None if superpixels is None else check_integer("superpixels", superpixels, 1)
    threads = check_threads(threads)
    with reporting(progress):
        bands = load_bands(
            image,
            mask,
            space,
            threads,
            channel_axis=channel_axis,
            alpha=alpha,
            spacing=spacing,
            band_weights=band_weights,
        )
        return cluster_bands(bands, count, threads)
