"""How well regions cover those that people drew, beside scikit-image's Felzenszwalb.

Covering is given at the one level that is best over all images, at the best level for each image,
and for the best region at any level. Every side's levels are ones that a user can ask for. Times
are for the build and one cut. The second table enlarges the first image.
"""

from functools import partial

import numpy as np
from PIL import Image

import huetree as ht
from benchmarks.objects.truths import covering, load_examples, overlaps, shared_areas
from benchmarks.tools import best_time, print_table

FOLDERS = ["segmentations"]
COUNTS = range(1, 101)
COSTS = np.arange(1, 100) / 100
SCALES = [150, 300, 500, 800, 1300, 2200]
# Felzenszwalb's other settings, the default blur, and a least size that suits large regions.
FELZENSZWALB = {"sigma": 0.8, "min_size": 500}
MEGAPIXELS = [1.5, 6, 24]


def judge(tables, people):
    """The covering at each level, and that by the best regions of any."""
    best = np.max([overlaps(table, people).max(axis=0) for table in tables], axis=0)
    return [covering(table, people) for table in tables], np.average(best, weights=tables[0].sum(0))


def judge_tree(tree, truths, counts):
    finest = max(counts)
    shared = shared_areas(tree.cut(finest).labels, truths)
    owners = (tree.coarsen(np.arange(finest + 1), finest, count) for count in counts)
    tables = [np.eye(finest + 1)[:, each][: each.max() + 1] @ shared for each in owners]
    return judge(tables, len(truths))


def timed_tree(pixels, runs=2, **options):
    def build():
        tree = ht.segment(pixels, **options)
        tree.cut(10)
        return tree

    return best_time(build, runs)


def measure(pixels, truths):
    """For each method: its levels, the covering at each, that of the best regions, and seconds."""
    from skimage.segmentation import felzenszwalb

    runs = [best_time(partial(felzenszwalb, pixels, each, **FELZENSZWALB), 1) for each in SCALES]
    tables = [shared_areas(labels, truths) for _, labels in runs]
    found = {"Felzenszwalb, scale": (SCALES, *judge(tables, len(truths)), min(s for s, _ in runs))}
    for criterion in ("error", "objects"):
        seconds, tree = timed_tree(pixels, criterion=criterion)
        found[f"{criterion}, count"] = COUNTS, *judge_tree(tree, truths, COUNTS), seconds
    counts = [tree._left_at(cost) for cost in COSTS]
    found["objects, max_cost"] = COSTS, *judge_tree(tree, truths, counts), seconds
    return found


def run(folders):
    examples = list(load_examples(folders))
    results, rows = [measure(*example) for example in examples], []
    for name in results[0]:
        (levels, *_), *figures = zip(*(result[name] for result in results), strict=True)
        coverings, regions, seconds = map(np.array, figures)
        means = coverings.mean(axis=0)
        best = means.max(), coverings.max(axis=1).mean(), regions.mean()
        rows.append([name, f"{levels[means.argmax()]:g}", *best, 1000 * seconds.mean()])
    print_table(["method", "level", "one level", "best for each", "best regions", "ms"], rows)
    print(f"At max_cost=0.5 the covering is {means[COSTS == 0.5][0]:.4f}.\n")

    image, rows = Image.fromarray(examples[0][0]), []
    for megapixels in MEGAPIXELS:
        factor = np.sqrt(1e6 * megapixels / (image.width * image.height))
        pixels = np.asarray(image.resize([round(factor * side) for side in image.size]))
        seconds, _ = timed_tree(pixels, 1, criterion="objects")
        rows.append([f"{megapixels:g}", seconds, 1000 * seconds / megapixels])
    print_table(["megapixels", "seconds", "ms a megapixel"], rows)
