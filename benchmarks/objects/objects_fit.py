"""Fit the weights of `criterion="objects"` to segmentations drawn by people.

A logistic regression learns whether two adjacent regions lie in different objects. Its examples
are the borders that merging meets, so merging and fitting take turns. It prints the new constants
for `regions/objects/weights.py`.
"""

import numpy as np
from PIL import Image

import huetree as ht
from benchmarks.objects.truths import load_examples, shared_areas
from benchmarks.tools import print_table
from huetree.regions.features import Features
from huetree.regions.merging.grid import Grid
from huetree.regions.objects.grouping import find_superpixels, start_merging
from huetree.regions.objects.weights import TERMS, weights_at

FOLDERS = ["segmentations-train"]
# The fit starts from size and colour alone, and has settled after these rounds.
START = {"size": 0.5, "color": 2.0}
ROUNDS = 4
# The borders are sampled whenever the number of regions has fallen by this share.
SAMPLING = 0.3
# A true border counts this many times. Covering suffers more from a false merge than from a false
# border, and with this it is best near a cost of one half.
CAUTION = 1.4
# This keeps a weight at 0 if its measure never varies, as chroma does not in grey.
RIDGE = 1e-3


def describe(pixels, truths):
    """An image's graph of superpixels, and the area that each shares with each true region."""
    tree = ht.segment(pixels, smoothness=1)
    features = Features.of(tree._bands)
    labels, _, graph = find_superpixels(tree._tree, tree._bands, features, Grid(2, 4), None)
    return graph, shared_areas(labels, truths)[graph.labels].astype(np.float32)


def sample_borders(graph, shared, weights):
    """At several levels: the terms of each border, how far it is true, and how much it counts."""
    grouper, ends, terms = start_merging(graph, weights)
    shared, left = shared.copy(), len(shared)
    while grouper.count:
        # Squares let the true region that holds most of a region speak for it.
        votes = shared**2 / np.linalg.norm(shared**2, axis=1, keepdims=True)
        first, second = ends[: grouper.count].T
        found = terms[: grouper.count].copy()
        # A mistake between large regions costs more.
        yield found, 1 - (votes[first] * votes[second]).sum(axis=1), np.exp(found[:, 0] / 2)
        pairs = np.empty((int(SAMPLING * left) + 1, 2), np.int32)
        done = grouper.merge(pairs, np.empty(len(pairs), np.float32))
        for keep, drop in pairs[:done]:
            shared[keep] += shared[drop]
        left -= done


def regress(terms, truth, importance):
    """The weights and then the bias, by Newton's method."""
    centre = terms.mean(axis=0, dtype=float)
    terms = np.column_stack([terms - centre, np.ones(len(terms))])
    weights = np.zeros(terms.shape[1])
    for _ in range(7):
        chance = 1 / (1 + np.exp(-terms @ weights))
        curvature = (terms.T * (importance * chance * (1 - chance))) @ terms
        slope = terms.T @ (importance * (chance - truth)) + RIDGE * weights
        weights -= np.linalg.solve(curvature + RIDGE * np.eye(len(weights)), slope)
    return np.append(weights[:-1], weights[-1] - centre @ weights[:-1] + np.log(CAUTION))


def fit(examples):
    weights = [START.get(name, 0) for name in [*TERMS, "BIAS"]]
    for _ in range(ROUNDS):
        samples = [each for example in examples for each in sample_borders(*example, weights)]
        weights = regress(*map(np.concatenate, zip(*samples, strict=True)))
    return weights


def run(folders):
    examples, columns = list(load_examples(folders)), []
    for mode, colorfulness in ("RGB", 1), ("L", 0):
        graphs = [
            describe(Image.fromarray(pixels).convert(mode), truths) for pixels, truths in examples
        ]
        for weights in weights_at(colorfulness), fit(graphs):
            columns.append([f"{weight:z.2f}" for weight in weights])
    header = ["term", "in colour", "fitted", "in grey", "fitted"]
    print_table(header, zip([*TERMS, "BIAS"], *columns, strict=True))
