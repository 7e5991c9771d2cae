"""Segmentations drawn by people, and how well regions match them.

Each image needs an `.npz` of the same name, whose `labels` has one layer a person.
"""

import numpy as np

import huetree as ht
from benchmarks.tools import find_images


def load_examples(folders):
    """The pixels of each image, and its layers of true labels."""
    for path in find_images(folders):
        yield ht.read(path), np.load(path.with_suffix(".npz"))["labels"]


def shared_areas(labels, truths):
    """The pixels that each label from 0 shares with each true region, of all people in a row."""
    tables = []
    for truth in truths:
        shape = int(labels.max()) + 1, int(truth.max()) + 1
        pairs = np.ravel_multi_index((labels.ravel(), truth.ravel()), shape)
        tables.append(np.bincount(pairs, minlength=np.prod(shape)).reshape(shape))
    table = np.hstack(tables)
    return table[:, table.any(axis=0)]


def overlaps(shared, people):
    """Intersection over union of each label with each true region."""
    return shared / (shared.sum(axis=1, keepdims=True) / people + shared.sum(axis=0) - shared)


def covering(shared, people):
    """Each true region's best overlap, weighted by its area (Arbeláez and others, 2011)."""
    return np.average(overlaps(shared, people).max(axis=0), weights=shared.sum(axis=0))
