"""The estimate behind `shrink` against SSIMULACRA2, and a fresh fit of its weights.

Every third image is held out of the fit. It takes some minutes, nearly all in SSIMULACRA2.
"""

import zlib

import numpy as np
from PIL import Image
from scipy.optimize import nnls

import huetree as ht
from benchmarks.tools import find_images, flatten, print_table, ssimulacra2
from huetree.formats.inputs import load_for_palette
from huetree.metrics import perceptual_score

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


def small_versions(path):
    """The same for icons made from the image, with its channels in any order."""
    random = np.random.default_rng(zlib.crc32(path.name.encode()))
    whole = load_for_palette(path).pixels
    for _ in range(40 if path.parent.name == "graphics" else 6):
        icon, side = Image.fromarray(whole.squeeze()), round(2 ** random.uniform(5, 8.5))
        icon.thumbnail((side, side))
        pixels = np.atleast_3d(np.array(icon))
        if pixels.shape[2] > 2:
            pixels[..., :3] = pixels[..., random.permutation(3)]
        result = ht.quantize(pixels, round(2 ** random.uniform(3.5, 8)), dither=0).to_array()
        background = int(random.choice([0, 255]))
        yield flatten(pixels, background), flatten(result, background)


def run(folders):
    samples = []
    for path in find_images(folders):
        pairs = [*versions(path), *(small_versions(path) if path.suffix == ".png" else ())]
        samples += [(path, *pair, ssimulacra2(*pair)) for pair in pairs]
    report(samples)


def report(samples):
    """Print new weights, and the errors of those in use, from (path, pair, score) rows."""
    held_out = list(dict.fromkeys(path for path, *_ in samples))[2::3]
    paths, originals, results, scores = zip(
        *(row for row in samples if 55 < row[3] < 97), strict=True
    )
    found = [
        perceptual_score.combined(perceptual_score.compare_tiles(*pair, 0, None))
        for pair in zip(originals, results, strict=True)
    ]
    scores, sides = np.array(scores), np.array([min(pixels.shape[:2]) for pixels in originals])
    large = sides >= max(perceptual_score.STRICTNESS)
    fitted = large & [path not in held_out for path in paths]
    weights = fit(np.array([each.norms() for each in found])[fitted], scores[fitted])
    print("New weights:")
    for row in weights.reshape(perceptual_score.SCALES, -1):
        print("   ", *(f"{weight:.4g}," for weight in row))

    errors = np.array([each.score(side) for each, side in zip(found, sides, strict=True)]) - scores
    graphic = np.array([path.parent.name == "graphics" for path in paths])
    groups = {
        "photos, fitted": fitted & ~graphic,
        "photos, held out": large & ~fitted & ~graphic,
        "graphics, fitted": fitted & graphic,
        "graphics, held out": large & ~fitted & graphic,
        "icons": ~large,
    }
    parts = {name: errors[group & (abs(scores - 80) < 12)] for name, group in groups.items()}
    print("\nThe estimate in use less SSIMULACRA2, where that is from 68 to 92:\n")
    print_table(
        ["images", "pairs", "mean", "deviation", "highest"],
        [
            [name, len(part), part.mean(), part.std(), part.max()]
            for name, part in parts.items()
            if len(part)
        ],
    )


def fit(norms, scores):
    """Weights that are not negative, with least squared error in the score."""
    targets = ((100 - scores) / 10) ** (1 / perceptual_score.EXPONENT)
    slopes, caution = targets ** (perceptual_score.EXPONENT - 1), np.ones(len(scores))
    for _ in range(20):
        scale = slopes * np.sqrt(caution)
        weights = nnls(norms * scale[:, None], targets * scale, maxiter=10_000)[0]
        caution = (caution + np.where(norms @ weights < targets, CAUTION, 1)) / 2
    return weights
