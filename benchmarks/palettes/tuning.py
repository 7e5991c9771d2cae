"""Refit the constants of `palettes/perceptual/tuning.py`, on the tuning part of each folder.

Each constant in turn goes up or down for as long as that pays. It prints the changes and edits
nothing: check them with `looks`, and by eye. A run takes about ten minutes.
"""

from math import log
from statistics import fmean

from benchmarks.judges import pngquant, read, score
from benchmarks.palettes.looks import quantized
from benchmarks.tools import for_tuning
from huetree.palettes.perceptual import tuning

FOLDERS = ("photos", "photos-more", "emoji")
STEP, MOST_STEPS, LEAST_GAIN = 1.3, 3, 0.02
# Points of score for each unit of log bytes, and the penalty above this share of pngquant's.
BYTES_WEIGHT, MOST_BYTES, EXCESS_WEIGHT = 5, 0.98, 40
# These keep promises that no score sees.
BY_EYE = ("SPECK_CHROMA", "SPECK_SHARE", "GRADIENT_SHARE", "SOFT_LIMIT")


def constants():
    """Each constant as a name in the module and, within an `Eye`, a field."""
    for name, value in vars(tuning).items():
        if isinstance(value, tuning.Eye):
            yield from ((name, field) for field in value._fields)
        elif isinstance(value, float) and name not in BY_EYE:
            yield name, None


def scaled(value, field, factor):
    if field is None:
        return value * factor
    old = getattr(value, field)
    return value._replace(**{field: old ** (1 / factor) if "decay" in field else old * factor})


def merit(cases):
    files = [quantized(pixels, colors) for pixels, colors, _, _ in cases]
    gains = [score(case[0], read(file)) - case[2] for case, file in zip(cases, files, strict=True)]
    share = sum(map(len, files)) / sum(case[3] for case in cases)
    return fmean(gains) - BYTES_WEIGHT * log(share) - EXCESS_WEIGHT * max(share - MOST_BYTES, 0)


def run(folders):
    photos, sprites = [], []
    for folder in folders:
        for number, path in enumerate(for_tuning(list(folder.glob("*.png")))):
            pixels = read(path.read_bytes())
            is_sprite = pixels.shape[2] == 4
            colors = (256, 64, 16)[number % 3] if is_sprite else 256
            peer = pngquant(pixels, colors)
            (sprites if is_sprite else photos).append(
                (pixels, colors, score(pixels, read(peer)), len(peer))
            )

    def total():
        return sum(merit(cases) for cases in (photos, sprites) if cases)

    best = total()
    print(f"now: {best:.2f}")
    for name, field in list(constants()):
        for factor in (STEP, 1 / STEP):
            for _ in range(MOST_STEPS):
                before = getattr(tuning, name)
                setattr(tuning, name, scaled(before, field, factor))
                if (found := total()) < best + LEAST_GAIN:
                    setattr(tuning, name, before)
                    break
                best = found
                print(f"{best:.2f} with {name} = {getattr(tuning, name)}", flush=True)
