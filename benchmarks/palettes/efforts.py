"""Error against time at 16, 64 and 256 colours: the three efforts, the methods and the peers.

It also draws `build/efforts.png`. scikit-learn takes some minutes.
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from sklearn.cluster import KMeans

import huetree as ht
from benchmarks.palettes.palettes import LEAST_ERROR, run_imagequant
from benchmarks.tools import best_time, geometric_mean, print_table, unseen_images
from huetree.palettes.methods.base import EFFORTS

FOLDERS = ("photos",)
SIZES = (16, 64, 256)
REFERENCE = "scikit-learn KMeans"


def run_scikit_learn(pixels, colors):
    """On all pixels, with its defaults. Its centres are rounded, as any palette must be."""
    points = pixels.reshape(-1, 3).astype(np.float32)
    seconds, fitted = best_time(lambda: KMeans(colors, random_state=0).fit(points), 1)
    centres = np.rint(fitted.cluster_centers_).astype(np.uint8)
    return seconds, centres[fitted.labels_].reshape(pixels.shape)


def run_pillow(method):
    def call(pixels, colors):
        image = Image.fromarray(pixels)
        seconds, result = best_time(lambda: image.quantize(colors, method, dither=0), 2)
        return seconds, result.convert("RGB")

    return call


def run_ours(repeats, **options):
    return lambda pixels, colors: best_time(lambda: ht.quantize(pixels, colors, **options), repeats)


OURS = {f"auto, {effort}": run_ours(3, **LEAST_ERROR, effort=effort) for effort in EFFORTS}
METHODS = {name: run_ours(2, method=name) for name in ht.methods.METHODS if name != "auto"}
PEERS = {
    "imagequant": run_imagequant,
    "Pillow median cut": run_pillow(Image.Quantize.MEDIANCUT),
    "Pillow fast octree": run_pillow(Image.Quantize.FASTOCTREE),
    REFERENCE: run_scikit_learn,
}


def run(folders):
    images = [np.asarray(Image.open(path).convert("RGB")) for path in unseen_images(folders)]
    figures = {}
    for colors in SIZES:
        for name, call in (OURS | METHODS | PEERS).items():
            runs = ((pixels, *call(pixels, colors)) for pixels in images)
            pairs = [(seconds, ht.metrics.mse(pixels, result)) for pixels, seconds, result in runs]
            figures[name, colors] = [geometric_mean(each) for each in zip(*pairs, strict=True)]

    def cells(name, colors):
        seconds, error = figures[name, colors]
        return [1000 * seconds, error / figures[REFERENCE, colors][1]]

    header = ["geometric means", *(f"{what} at {size}" for size in SIZES for what in ("ms", "MSE"))]
    rows = [
        [name, *(cell for size in SIZES for cell in cells(name, size))]
        for name in OURS | METHODS | PEERS
    ]
    print(f"MSE is relative to that of {REFERENCE}.")
    print_table(header, rows)
    draw({name: row[-2:] for name, *row in rows})


def draw(points):
    figure = Figure(figsize=(8, 4.6), dpi=100, layout="constrained")
    axes = figure.subplots()
    groups = [
        (OURS, "huetree auto", "#c2301f", "o-"),
        (METHODS, "huetree, published methods", "#e8a07a", "o"),
        (PEERS, "peers", "#28527a", "s"),
    ]
    for names, title, color, style in groups:
        axes.loglog(*zip(*map(points.get, names), strict=True), style, color=color, label=title)
        for name in names:
            side = 1 if names is PEERS else -1
            shift, align = (
                ((0, -13), "center")
                if names is OURS
                else ((7 * side, -3), "left" if side > 0 else "right")
            )
            label = name.removeprefix("auto, ")
            axes.annotate(label, points[name], shift, textcoords="offset points", ha=align, size=8)
    ticks = [1, 1.25, 1.5, 2, 3, 4]
    axes.set_yticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.margins(0.26, 0.1)
    axes.set(
        xlabel="milliseconds",
        ylabel="MSE, relative to scikit-learn's",
        title="256 colours, undithered",
    )
    axes.legend()
    Path("build").mkdir(exist_ok=True)
    figure.savefig("build/efforts.png")
