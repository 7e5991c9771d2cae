"""Superpixels beside scikit-image's SLIC and fast-slic, at the count that SLIC really gives.

Each image needs an `.npz` of the same name, whose `labels` has one layer a ground truth.
"""

from functools import partial

import numpy as np

import huetree as ht
from benchmarks.tools import best_time, find_images, held_out, print_table

FOLDERS = ["segmentations"]
COUNTS = [400, 1000]
# The best of so many, for every side, each on one thread.
RUNS = 2
SETTINGS = {
    "default": {},
    "smoothness=1": {"smoothness": 1},
    'smoothness=1, space="lab"': {"smoothness": 1, "space": "lab"},
}


def explained_variation(pixels, labels):
    values = pixels.reshape(labels.size, -1).astype(float)
    values -= values.mean(axis=0)
    areas = np.maximum(np.bincount(labels.ravel()), 1)
    between = sum((np.bincount(labels.ravel(), band) ** 2 / areas).sum() for band in values.T)
    return between / (values**2).sum()


def accuracy(labels, truth):
    """The share of pixels that are right if each superpixel takes its commonest true label."""
    overlaps = np.zeros((labels.max() + 1, int(truth.max()) + 1), int)
    np.add.at(overlaps, (labels, truth), 1)
    return overlaps.max(axis=1).sum() / labels.size


def superpixels(pixels, count, options):
    return ht.segment(pixels, threads=1, **options).cut(count).labels


def measure(path, asked):
    """For each SLIC and each setting: count, explained variation, accuracy and milliseconds."""
    from fast_slic.avx2 import SlicAvx2
    from skimage.segmentation import slic

    pixels, truths = ht.read(path).copy(), np.load(path.with_suffix(".npz"))["labels"]
    runs = [best_time(lambda: slic(pixels, asked), RUNS)]
    count = len(np.unique(runs[0][1]))
    fast = partial(SlicAvx2, num_components=count, num_threads=1)
    runs += [best_time(lambda: fast().iterate(pixels), RUNS)]
    runs += [
        best_time(partial(superpixels, pixels, count, each), RUNS) for each in SETTINGS.values()
    ]
    return [
        [
            len(np.unique(labels)),
            explained_variation(pixels, labels),
            min(accuracy(labels, truth) for truth in truths),
            1000 * seconds,
        ]
        for seconds, labels in runs
    ]


def small_images(paths):
    """Print the times for a crop of 32×32 from each image, in 16 superpixels."""
    from fast_slic.avx2 import SlicAvx2

    crops = [ht.read(path)[100:132, 100:132].copy() for path in paths]
    calls = {"fast-slic": lambda crop: SlicAvx2(num_components=16, num_threads=1).iterate(crop)}
    calls |= {name: partial(superpixels, count=16, options=each) for name, each in SETTINGS.items()}
    rows = [
        [name, 1000 * np.mean([best_time(partial(call, crop), 10)[0] for crop in crops])]
        for name, call in calls.items()
    ]
    print_table(["32×32", "ms"], rows)


def run(folders):
    header = ["real count", "explained", "least lead", "accuracy", "lead", "ms"]
    for asked in COUNTS:
        figures = np.array([measure(path, asked) for path in held_out(find_images(folders))])
        count, explained, accurate, time = figures.mean(axis=0).T
        least_lead = (figures - figures[:, :1])[..., 1].min(axis=0)
        columns = count, explained, least_lead, accurate, accurate - accurate[0], time
        print_table(
            [f"{asked:,} asked for", *header],
            zip(["SLIC", "fast-slic", *SETTINGS], *columns, strict=True),
        )
    small_images(held_out(find_images(folders)))
