"""Borsotti's measure of a segmentation."""

import math
from typing import Any

import numpy as np

from huetree.core.region_properties import region_distances, region_moments
from huetree.formats.inputs import ImageSource, load
from huetree.kernels.core import components


def borsotti_q(image: ImageSource, labels: Any) -> float:
    """Borsotti's Q, which is lower for a better segmentation, over 8-connected areas.

    `labels` is an `(H, W)` array of whole numbers, an `Indexed`, or `Regions`, whose masked pixels
    are left out, like those of `image`. Values count as given, so compare images of one depth.
    """
    picture = load(image, channel_axis="last")
    pixels = np.atleast_3d(picture.pixels)
    masked = hasattr(labels, "labels")
    numbers = np.asarray(getattr(labels, "labels" if masked else "indices", labels))
    if numbers.shape != pixels.shape[:2] or numbers.dtype.kind not in "biu":
        raise ValueError(
            f"labels must be whole numbers of shape {pixels.shape[:2]}, "
            f"not {numbers.dtype} of shape {numbers.shape}"
        )
    if picture.mask is not None:
        keep = picture.mask & (numbers != 0) if masked else picture.mask
        ranks = np.unique(numbers, return_inverse=True)[1].reshape(numbers.shape)
        numbers, masked = np.where(keep, ranks + 1, 0), True
    if numbers.dtype.itemsize > 4 and not -(2**31) <= numbers.min() <= numbers.max() < 2**31:
        numbers = np.unique(numbers, return_inverse=True)[1].reshape(numbers.shape)
    areas = np.empty(numbers.shape, np.int32)
    numbers = np.ascontiguousarray(numbers, np.uint8 if numbers.itemsize == 1 else np.int32)
    count = components.number_areas(numbers, True, areas)

    areas += 1
    moments = region_moments(pixels, areas, count)
    sizes = moments[1:, 0].astype(np.int64)
    errors = region_distances(pixels, areas, moments, squared=False)
    if masked and not numbers.all():
        kept = np.ones(count, bool)
        kept[areas[numbers == 0] - 1] = False
        sizes, errors = sizes[kept], errors[kept]
    distinct, alike = np.unique(sizes, return_counts=True)
    total = (errors**2 / (1 + np.log10(sizes))).sum() + (alike * (alike / distinct) ** 2).sum()
    return float(math.sqrt(len(sizes)) / (10_000 * max(sizes.sum(), 1)) * total)
