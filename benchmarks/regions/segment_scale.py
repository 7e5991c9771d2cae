"""`segment` on large images and on patterns that defeat simple merging, against a small photo."""

import numpy as np

import huetree as ht
from benchmarks.tools import (
    best_time,
    find_images,
    geometric_mean,
    held_out,
    peak_memory,
    print_table,
)

FOLDERS = ["photos", "large"]
LARGE = 2_000_000
PATTERN_SHAPES = [(512, 768), (2000, 2000)]


def patterns(height, width):
    random = np.random.default_rng(0)
    y, x = np.indices((height, width))
    noise = random.integers(0, 256, (height, width, 3), np.uint8)
    chance = random.random((height, width, 1))

    def grey(values):
        return np.dstack([values.astype(np.uint8)] * 3)

    return {
        "flat": grey(0 * x),
        "ramp": grey(x * 256 // width),
        "float ramp": np.dstack([x / width, y / height, (x + y) / (width + height)]),
        "float bowl": np.dstack([(x**2 + y**2) / (width**2 + height**2)] * 3),
        "checkerboard": grey((x + y) % 2 * 255),
        "noise": noise,
        "1% specks": np.where(chance < 0.01, noise, 0),
        "20% specks": np.where(chance < 0.2, noise, 0),
        "1×N noise": noise.reshape(1, -1, 3),
    }


def nanoseconds_a_pixel(pixels, repeats=3):
    return 1e9 * best_time(lambda: ht.segment(pixels), repeats)[0] / area_of(pixels)


def area_of(pixels):
    return pixels.shape[0] * pixels.shape[1]


def run(folders):
    images = {path: ht.read(path) for path in find_images(folders)}
    small = [
        images[path]
        for path in held_out([path for path in images if area_of(images[path]) < LARGE])
    ]
    photo = geometric_mean(map(nanoseconds_a_pixel, small or images.values()))
    print(f"A small photo takes {photo:.1f} ns a pixel.\n")

    rows = []
    for path, pixels in images.items():
        if area_of(pixels) >= LARGE:
            first, best = nanoseconds_a_pixel(pixels, 1), nanoseconds_a_pixel(pixels, 2)
            peak = peak_memory(f"import huetree; huetree.segment({str(path)!r}).cut(1000)")
            area = area_of(pixels)
            rows.append([path.stem, area / 1e6, best, best / photo, first / photo, peak / area])
    header = ["image", "megapixels", "ns a pixel", "/ small photo", "on first run"]
    print_table([*header, "peak bytes a pixel"], rows)

    columns = [
        {name: nanoseconds_a_pixel(pixels) / photo for name, pixels in patterns(*shape).items()}
        for shape in PATTERN_SHAPES
    ]
    header = [f"/ small photo, {height * width / 1e6:.1f} MP" for height, width in PATTERN_SHAPES]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print_table(["pattern", *header], rows)
