"""Naive, obviously right twins of the region kernels, and images to try them on."""

from pathlib import Path

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from skimage.measure import label

COFFEE = Path(__file__).parents[1] / "docs" / "images" / "coffee.png"


def coffee():
    return np.asarray(Image.open(COFFEE).convert("RGB"))


def noise(*shape, seed=0):
    return np.random.default_rng(seed).random(shape)


def squared_error(image, labels):
    values = np.atleast_3d(image).astype(float)[labels > 0]
    _, members = np.unique(labels[labels > 0], return_inverse=True)
    means = np.stack([np.bincount(members, band) for band in values.T], axis=1)
    return ((values - (means / np.bincount(members)[:, None])[members]) ** 2).sum()


def sigma(image, labels):
    return np.sqrt(squared_error(image, labels) / np.atleast_3d(image)[labels > 0].size)


def connected_parts(labels, connectivity=4):
    return label(labels, connectivity=connectivity // 4).max()


def same_partition(a, b):
    pairs = np.unique(np.stack([a.ravel(), b.ravel()]), axis=1)
    return pairs.shape[1] == len(np.unique(a)) == len(np.unique(b))


def border_length(labels):
    return (labels[1:] != labels[:-1]).sum() + (labels[:, 1:] != labels[:, :-1]).sum()


def neighbours(labels, connectivity=4):
    sides = [(labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])]
    corners = [(labels[1:, 1:], labels[:-1, :-1]), (labels[1:, :-1], labels[:-1, 1:])]
    return {
        (min(a, b), max(a, b))
        for first, second in sides + corners * (connectivity == 8)
        for a, b in zip(first.ravel().tolist(), second.ravel().tolist(), strict=True)
        if a != b and a and b
    }


def greedy_partitions(image, connectivity=4):
    """Merge the cheapest pair of neighbours until one region is left. Yield each partition."""
    labels = 1 + np.arange(image.shape[0] * image.shape[1]).reshape(image.shape[:2])

    def cost(pair):
        a, b = (image[labels == region] for region in pair)
        return ((a.mean(axis=0) - b.mean(axis=0)) ** 2).sum() * len(a) * len(b) / (len(a) + len(b))

    while pairs := neighbours(labels, connectivity):
        a, b = min(pairs, key=cost)
        labels = np.where(labels == b, a, labels)
        yield labels


def hard_images(height, width):
    """Images on which merging in rounds meets ties, long chains or one huge region."""
    y, x = np.mgrid[:height, :width]
    specks = np.where(noise(height, width) < 0.05, noise(height, width, seed=1), 0)
    return {
        "flat": np.zeros((height, width), np.uint8),
        "ramp": (x * 256 // width).astype(np.uint8),
        "bowl": (x**2 + y**2).astype(np.float32),
        "checkerboard": (x + y) % 2 == 0,
        "noise": (noise(height, width, 3) * 256).astype(np.uint8),
        "specks": (specks * 256).astype(np.uint8),
        "row": noise(1, height * width),
        "column": np.arange(height * width)[:, None] ** 2.0,
    }


TYPES = ["?", "u1", "u2", ">u2", "i1", "i4", "i8", "u8", "f2", "f4", "f8"]
LAYOUTS = [np.asarray, np.asfortranarray, lambda image: image.repeat(2, axis=1)[::-1, ::2]]


@st.composite
def images_and_masks(draw):
    size = draw(st.tuples(st.integers(1, 12), st.integers(1, 12)))
    shape = size + draw(st.sampled_from([(), (1,), (2,), (3,), (4,), (9,)]))
    dtype = np.dtype(draw(st.sampled_from(TYPES)))
    floats = st.floats(-1000, 1000, width=16) | st.just(np.nan)
    image = draw(arrays(dtype, shape, elements=floats if dtype.kind == "f" else None))
    image = draw(st.sampled_from(LAYOUTS))(image)
    image.flags.writeable = False
    return image, draw(st.none() | arrays(bool, size))
