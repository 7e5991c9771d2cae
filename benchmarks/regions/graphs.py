"""A brain under its mask, as a graph, beside scikit-learn's Ward with `connectivity`.

The folder holds `mni152_t1.nii.gz`, of which every third voxel along each axis is taken.
"""

import nibabel
import numpy as np

import huetree as ht
from benchmarks.tools import best_time, print_table

FOLDERS = ["science"]
# scikit-learn needs over a minute at a step of 2.
STEP = 3
COUNTS = [100, 1000, 10_000]


def sigma(features, labels):
    means = np.bincount(labels, features) / np.maximum(np.bincount(labels), 1)
    return np.sqrt(np.mean((features - means[labels]) ** 2))


def labels_at(children, leaves, count):
    """A cut of scikit-learn's tree, whose merge `i` makes node `leaves + i`."""
    tops = np.arange(2 * leaves - count)
    for node in range(len(tops) - 1, leaves - 1, -1):
        tops[children[node - leaves]] = tops[node]
    return tops[:leaves]


def run(folders):
    from scipy import ndimage
    from sklearn.cluster import ward_tree
    from sklearn.feature_extraction.image import grid_to_graph

    scan = np.asarray(nibabel.load(folders[0] / "mni152_t1.nii.gz").dataobj)[::STEP, ::STEP, ::STEP]
    # scikit-learn would add edges between separate parts, so only the largest is kept.
    parts, _ = ndimage.label(scan > 0)
    mask = parts == 1 + np.bincount(parts.ravel())[1:].argmax()
    features, edges = scan[mask].astype(float), grid_to_graph(*mask.shape, mask=mask)

    slow, (children, *_) = best_time(lambda: ward_tree(features[:, None], connectivity=edges), 1)
    theirs = [sigma(features, labels_at(children, len(features), count)) for count in COUNTS]
    rows = [["scikit-learn", slow, 1, *theirs]]
    calls = {
        "segment_graph": lambda: ht.segment_graph(features, edges),
        "segment, masked": lambda: ht.segment(scan, mask=mask, channel_axis=None),
    }
    for name, call in calls.items():
        seconds, tree = best_time(call)
        cuts = (tree.cut(count).labels for count in COUNTS)
        rows.append(
            [name, seconds, slow / seconds, *(sigma(features, cut[cut > 0]) for cut in cuts)]
        )
    print_table([f"{len(features):,} nodes", "s", "speed", *(f"σ at {n:,}" for n in COUNTS)], rows)
