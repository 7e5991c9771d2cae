"""The experiments of Park and Kim and of Palus, run again."""

import csv
from functools import partial
from statistics import fmean

import huetree as ht
from benchmarks.palettes.palettes import LEAST_ERROR, run_imagequant
from benchmarks.tools import DATA, find_images, geometric_mean, print_table

FOLDERS = ("photos",)
REFERENCE = DATA.parent / "reference-mse.csv"
PARK_AND_KIM = {name: name for name in ("popularity", "median-cut", "octree", "art2", "som")}
PARK_AND_KIM |= {"kmeans-cube": ht.methods.KMeans(init="cube"), "octree-means": "octree-means"}
PARK_AND_KIM["best-known"] = partial(ht.quantize, **LEAST_ERROR, effort="best")
PALUS = {
    "OpC": "optimal-cut",
    "MQE": "max-error",
    "k-means RGB": "kmeans",
    "k-means CIELAB": partial(ht.quantize, method="kmeans", space="lab"),
    "poster": ht.poster,
    "poster CIELAB": partial(ht.poster, space="lab"),
}


def run(folders):
    paths = find_images(folders)
    park_and_kim({path.stem: path for path in paths})
    for colors in (6, 12):
        rows = ht.compare(paths, PALUS, colors)
        own = {name: [row for row in rows if row["method"] == name] for name in PALUS}
        means = [
            [name, *(fmean(row[key] for row in own[name]) for key in ("delta_e", "q"))]
            for name in own
        ]
        print_table([f"Palus, {colors} clusters", "mean ΔE", "mean Q"], means)


def park_and_kim(paths):
    with REFERENCE.open(encoding="utf-8") as file:
        cells = [cell for cell in csv.DictReader(file) if cell["image"] in paths]
    if not cells:
        return print("None of Park and Kim's images is in these folders.\n")
    runs, peer_times = [], []
    for cell in cells:
        pixels, colors = ht.read(paths[cell["image"]]), int(cell["colors"])
        runs.append({row["method"]: row for row in ht.compare(pixels, PARK_AND_KIM, colors)})
        peer_times.append(run_imagequant(pixels, colors)[0])

    # The paper sums its errors over the three channels.
    print("MSE, ours / the paper's. Under best-known, ours is auto at its best effort.")
    table = [
        [
            cell["image"],
            cell["colors"],
            *(f"{3 * run[name]['mse']:.1f} / {cell[name]}" for name in PARK_AND_KIM),
        ]
        for cell, run in zip(cells, runs, strict=True)
    ]
    ratios = [
        geometric_mean(
            3 * run[name]["mse"] / float(cell[name]) for cell, run in zip(cells, runs, strict=True)
        )
        for name in PARK_AND_KIM
    ]
    summary = ["geometric mean", "", *(f"{ratio:.4f}" for ratio in ratios)]
    print_table(["image", "colours", *PARK_AND_KIM], [*table, summary])
    for key, what in (("mse", "MSE"), ("seconds", "time")):
        ratio = geometric_mean(run["octree-means"][key] / run["kmeans-cube"][key] for run in runs)
        print(f"octree-means takes {ratio:.0%} of the {what} of k-means started in the cube")
    slowest = [
        run["best-known"]["seconds"] / peer for run, peer in zip(runs, peer_times, strict=True)
    ]
    return print(
        f"The best effort takes {geometric_mean(slowest):.2f} of imagequant's time, "
        f"at most {max(slowest):.2f}\n"
    )
