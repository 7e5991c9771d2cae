"""The estimate behind `shrink` against SSIMULACRA2, and a fresh fit of its weights.

Every third image is held out of the fit. It takes some minutes, nearly all in SSIMULACRA2.
"""

import zlib

import numpy as np
from PIL import Image
from scipy.optimize import nnls

import huetree as ht
from benchmarks.tools import find_images, flatten, print_table, ssimulacra2
from huetree import likeness
from huetree.jobs.inputs import load_for_palette

FOLDERS = ["graphics", "photos", "segmentations"]
SIDE = 512
# How much worse it is to overrate a picture than to underrate it.
CAUTION = 12


def versions(path):
    """Pairs of a piece of the image and a palette version of it, over white or black."""
    random = np.random.default_rng(zlib.crc32(path.name.encode()))
    whole = load_for_palette(path).pixels
    # Photos are much alike, and graphics are not.
    is_photo = path.parent.name != "graphics"
    for _ in range(3 if is_photo else 16):
        pixels = whole
        if max(whole.shape) > 2 * SIDE and random.random() < 0.4:
            pixels = np.atleast_3d(
                Image.fromarray(whole.squeeze()).reduce(int(random.integers(2, 5)))
            )
        top, left = (random.integers(max(side - SIDE, 0) + 1) for side in pixels.shape[:2])
        pixels = pixels[top : top + SIDE, left : left + SIDE]
        colors = min(round(2 ** random.uniform(6 if is_photo else 3.5, 8.6)), 256)
        dither = [0, 0, None, 0.5, 1.0][random.integers(5)]
        result = ht.quantize(pixels, colors, dither=dither).to_array()
        background = int(random.choice([0, 255]))
        yield flatten(pixels, background), flatten(result, background)


def run(folders):
    paths = find_images(folders)
    report([(path, *pair, ssimulacra2(*pair)) for path in paths for pair in versions(path)])


def report(samples):
    """Print the errors of the weights in use, and new weights, from (path, pair, score) rows."""
    held_out = list(dict.fromkeys(path for path, *_ in samples))[2::3]
    # SSIMULACRA2 itself changes its weights on pictures too small for six scales.
    samples = [row for row in samples if 55 < row[3] < 97 and min(row[1].shape[:2]) >= 128]
    found = [likeness.combined(likeness.compare_tiles(*row[1:3], 0, None)) for row in samples]
    scores = np.array([row[3] for row in samples])
    fitted = np.array([row[0] not in held_out for row in samples])
    weights = fit(np.array([each.norms() for each in found])[fitted], scores[fitted])
    print("New weights:")
    for row in weights.reshape(likeness.SCALES, -1):
        print("   ", *(f"{weight:.3g}," for weight in row))

    errors = np.array([each.score() for each in found]) - scores
    rows = []
    for folder in dict.fromkeys(row[0].parent for row in samples):
        inside = np.array([row[0].parent == folder for row in samples]) & (abs(scores - 80) < 12)
        for name, part in (
            ("fitted", errors[inside & fitted]),
            ("held out", errors[inside & ~fitted]),
        ):
            if len(part):
                rows.append(
                    [f"{folder.name}, {name}", len(part), part.mean(), part.std(), part.max()]
                )
    print("\nThe estimate in use less SSIMULACRA2, where that is from 68 to 92:\n")
    print_table(["images", "pairs", "mean", "deviation", "highest"], rows)


def fit(norms, scores):
    """Weights that are not negative, with least squared error in the score."""
    targets = ((100 - scores) / 10) ** (1 / likeness.EXPONENT)
    slopes, caution = targets ** (likeness.EXPONENT - 1), np.ones(len(scores))
    for _ in range(20):
        scale = slopes * np.sqrt(caution)
        weights = nnls(norms * scale[:, None], targets * scale, maxiter=10_000)[0]
        caution = (caution + np.where(norms @ weights < targets, CAUTION, 1)) / 2
    return weights
