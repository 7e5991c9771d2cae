"""`segment` beside Higra's Ward tree: time, error, and the cost of cutting and refining.

Higra merges in the exact greedy order. Ours is approximate, so the error stands beside the time.
"""

import numpy as np

import huetree as ht
from benchmarks.tools import best_time, find_images, geometric_mean, held_out, print_table

FOLDERS = ["photos"]
COUNTS = [100, 1000, 10_000]
REFINED_COUNTS = [100, 1000]
# The best of so many, for both sides.
RUNS = 2


def higra_sigmas(pixels):
    """The seconds that Higra takes for its tree, and that tree's sigma at `COUNTS`."""
    import higra

    area = pixels.shape[0] * pixels.shape[1]
    graph, values = higra.get_4_adjacency_graph(pixels.shape[:2]), pixels.reshape(area, -1) * 1.0
    seconds, (_, costs) = best_time(
        lambda: higra.binary_partition_tree_ward_linkage(graph, values, altitude_correction="none"),
        RUNS,
    )
    errors = np.cumsum(costs[area:])[::-1]
    return seconds, np.sqrt(errors[np.array(COUNTS) - 1] / pixels.size)


def measure(path):
    """One row of the table of building, and one of the table of refining."""
    pixels = ht.read(path)
    theirs, their_sigmas = higra_sigmas(pixels)
    ours, tree = best_time(lambda: ht.segment(pixels), RUNS)
    cut = max(best_time(lambda count=count: tree.cut(count))[0] for count in COUNTS)
    building = [path.stem, theirs, 1000 * ours, theirs / ours]
    building += [*tree.sigma(COUNTS) / their_sigmas, cut / ours]
    refining = [path.stem]
    for count in REFINED_COUNTS:
        seconds, regions = best_time(lambda count=count: tree.cut(count, refine=True), RUNS)
        refining += [tree.sigma(count), regions.sigma, seconds / ours]
    refining.append(best_time(lambda: ht.cluster(pixels), RUNS)[0] / ours)
    return building, refining


def with_mean(rows):
    return [*rows, ["geometric mean", *map(geometric_mean, list(zip(*rows, strict=True))[1:])]]


def run(folders):
    building, refining = zip(*map(measure, held_out(find_images(folders))), strict=True)
    ratios = [f"σ / Higra's, {count:,}" for count in COUNTS]
    header = ["image", "Higra, s", "huetree, ms", "times as fast", *ratios, "cut / build"]
    print_table(header, with_mean(building))
    names = ["σ at {:,}", "refined", "refine / build"]
    header = [name.format(count) for count in REFINED_COUNTS for name in names]
    print_table(["image", *header, "cluster / build"], with_mean(refining))
