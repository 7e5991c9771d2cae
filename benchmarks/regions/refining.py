"""Refining and `cluster` on a small photo and on large images, each over the time of the build."""

import huetree as ht
from benchmarks.tools import best_time, find_images, print_table

FOLDERS = ["photos/kodim23.png", "large/histology_cmu1.png", "large/photo_akihabara.jpg"]
COUNT = 1000
RUNS = 2


def measure(path):
    pixels = ht.read(path)
    build, tree = best_time(lambda: ht.segment(pixels), RUNS)
    refining, regions = best_time(lambda: tree.cut(COUNT, refine=True), RUNS)
    clustering, _ = best_time(lambda: ht.cluster(pixels), RUNS)
    megapixels = regions.labels.size / 1e6
    times = 1000 * build / megapixels, refining / build, clustering / build
    return [path.stem, megapixels, *times, tree.sigma(COUNT), regions.sigma]


def run(folders):
    header = ["image", "megapixels", "build, ns a pixel", "refine / build", "cluster / build"]
    print_table([*header, "σ", "refined"], map(measure, find_images(folders)))
