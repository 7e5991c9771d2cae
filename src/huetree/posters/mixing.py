"""Giving each anti-aliased pixel to one of the two inks that it mixes, and never to a third."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans, spread
from huetree.kernels.posters.unmixing import Unmixer
from huetree.posters.framed import FramedPicture, framed_labels

EDGES_PER_TASK = 1 << 13
# A step of this many times the noise is an edge.
EDGE = 6.0
# If this share of the pixels on edges are exactly an ink, the picture was not anti-aliased.
ALIASED = 0.9
_BLACK_AND_WHITE = np.array([[0, 0, 0, 255], [255, 255, 255, 255]], np.uint8)


class Unmixed(NamedTuple):
    """A picture in `colors`, which plain pixels miss by about `noise`.

    Attributes:
        labels: framed, and -1 for the frame and where transparent.
        edges: the flat indices of the pixels that may be mixes.
        plain: the RGB of each of those, with the other ink taken out.
        misfits: how far each lies beyond any mix of the inks round it.
    """

    labels: NDArray[np.int32]
    colors: NDArray[np.uint8]
    noise: float
    is_aliased: bool
    edges: NDArray[np.intp]
    plain: NDArray[np.uint8]
    misfits: NDArray[np.uint8]


def unmix(
    image: FramedPicture, labels: NDArray[np.int32], colors: NDArray[np.uint8], noise: float
) -> Unmixed:
    """Unmix the edges, in the framed `labels` of each pixel's nearest colour."""
    flat, pixels = labels.reshape(-1), image.pixels.reshape(-1, 4)
    edges = np.flatnonzero(image.contrast > min(int(EDGE * noise) + 2, 254))
    edges = edges[flat[edges] >= 0]
    exact = pixels.view(np.uint32)[edges, 0] == colors.view(np.uint32)[flat[edges], 0]
    is_aliased = bool(np.count_nonzero(exact) > ALIASED * len(edges))
    if is_aliased:
        edges = edges[~exact]
    solid, inks = flat.copy(), np.empty(len(edges), np.int32)
    plain, misfits = np.empty((len(edges), 3), np.uint8), np.empty(len(edges), np.uint8)
    unmixer = Unmixer(pixels, flat, colors, labels.shape[1], noise)
    tasks = spans(len(edges), EDGES_PER_TASK)
    spread(lambda span: unmixer.doubt(edges[span], solid), tasks, image.threads)
    spread(
        lambda span: unmixer.unmix(edges[span], solid, inks[span], plain[span], misfits[span]),
        tasks,
        image.threads,
    )
    flat[edges] = inks
    return Unmixed(labels, colors, noise, is_aliased, edges, plain, misfits)


def opaque_pixels(alpha: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Where alpha is over one half, or is the crest of a line too thin for that."""
    labels = framed_labels(alpha >> 7, _BLACK_AND_WHITE)
    grey = np.zeros(labels.shape, np.uint32)
    np.multiply(alpha, np.uint32(0x01010101), out=grey[1:-1, 1:-1])
    faint = np.flatnonzero((grey > 0) & (labels == 0))
    flat, crests = labels.reshape(-1), np.empty(len(faint), np.uint8)
    unmixer = Unmixer(grey.view(np.uint8).reshape(-1, 4), flat, _BLACK_AND_WHITE, len(grey.T), 0)
    unmixer.find_lines(faint, crests)
    flat[faint] = crests
    return labels[1:-1, 1:-1] > 0
