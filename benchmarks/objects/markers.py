"""Regions grown from scribbles, beside scikit-image's watershed from the same scribbles.

Each true region gets one scribble. The score is the mean intersection over union of a true region
and the one grown from its scribble. The watershed gets several gradients, to show its best.
"""

from functools import partial

import numpy as np

import huetree as ht
from benchmarks.objects.truths import load_examples
from benchmarks.tools import print_table

FOLDERS = ["segmentations"]
# Nobody scribbles in a region below this share of the image.
LEAST_AREA = 0.005
BLURS = (1, 2, 4)


def draw_scribbles(truth):
    """A dot at the innermost point of each region, and a stroke through it along its long axis."""
    from scipy.ndimage import distance_transform_edt
    from skimage.segmentation import find_boundaries

    depth = distance_transform_edt(np.pad(~find_boundaries(truth), 1))[1:-1, 1:-1]
    dots, strokes = np.zeros((2, *truth.shape), np.int32)
    for label in np.flatnonzero(np.bincount(truth.ravel()) >= LEAST_AREA * truth.size):
        points = np.argwhere(truth == label)
        inward = depth[truth == label]
        offsets = points - points[inward.argmax()]
        across = np.linalg.eigh(np.cov(points.T))[1][:, 0]
        dots[tuple(points[np.hypot(*offsets.T) <= 3].T)] = label + 1
        on_stroke = (np.abs(offsets @ across) <= 1.5) & (inward >= inward.max() / 3)
        strokes[tuple(points[on_stroke].T)] = label + 1
    return {"dots": dots, "strokes": strokes}


def overlap(labels, truth, markers):
    pairs = ((labels == number, truth == number - 1) for number in np.unique(markers)[1:])
    return np.mean([(ours & true).sum() / (ours | true).sum() for ours, true in pairs])


def growers(pixels):
    """Each method by name, as a function from markers to labels."""
    from scipy.ndimage import gaussian_gradient_magnitude
    from skimage.color import rgb2gray, rgb2lab
    from skimage.filters import sobel
    from skimage.segmentation import watershed

    found = {"watershed, Sobel of grey": partial(watershed, sobel(rgb2gray(pixels)))}
    planes = np.moveaxis(rgb2lab(pixels), 2, 0)
    for blur in BLURS:
        edges = np.sqrt(sum(gaussian_gradient_magnitude(plane, blur) ** 2 for plane in planes))
        found[f"watershed, CIELAB gradient at σ = {blur}"] = partial(watershed, edges)
    for criterion in ("error", "objects"):
        tree = ht.segment(pixels, criterion=criterion)
        found[f'criterion="{criterion}"'] = lambda markers, tree=tree: (
            tree.cut(markers=markers).labels
        )
    return found


def run(folders):
    scores = []
    for pixels, (truth, *_) in load_examples(folders):
        methods, scribbles = growers(pixels), draw_scribbles(truth)
        scores.append(
            [
                [overlap(grow(each), truth, each) for each in scribbles.values()]
                for grow in methods.values()
            ]
        )
    print_table(["overlap", *scribbles], zip(methods, *np.mean(scores, axis=0).T, strict=True))
