"""`poster` at 12 colours: its error, its areas, its SVG, and its time beside KMeans alone."""

import io
from statistics import fmean

import numpy as np
from skimage.measure import label

import huetree as ht
from benchmarks.palettes.efforts import run_scikit_learn
from benchmarks.tools import DATA, best_time, find_images, geometric_mean, peak_memory, print_table
from benchmarks.tracing import render

FOLDERS = ("photos",)
COLORS, MIN_AREA = 12, 60
LARGE = DATA / "large/photo_akihabara.jpg"


def measure(path):
    pixels = ht.read(path)

    def make():
        result = ht.poster(pixels, COLORS, min_area=MIN_AREA)
        result.save(io.BytesIO())
        return result

    seconds, result = best_time(make)
    peer = min(run_scikit_learn(pixels, COLORS)[0] for _ in range(2))
    plain = ht.quantize(pixels, COLORS, dither=0)
    rise = ht.metrics.delta_e(pixels, result) / ht.metrics.delta_e(pixels, plain)
    areas = np.bincount(label(result.indices, background=-1, connectivity=1).reshape(-1))[1:]
    svg = result.to_svg()
    drawn = render(svg, pixels.shape[1])
    # A pixel on a smoothed edge is a mix, so it is judged with crisp edges.
    crisp = render(svg.replace("<svg ", '<svg shape-rendering="crispEdges" '), pixels.shape[1])
    alike = (crisp[..., :3] == result.to_array()).all(axis=2).mean()
    gaps = int((drawn[..., 3:] < 255).sum())
    return [
        1000 * seconds,
        peer / seconds,
        rise,
        int(areas.min()),
        len(svg) / 1000,
        100 * alike,
        gaps,
    ]


def run(folders):
    rows = [[path.name, *measure(path)] for path in find_images(folders)]
    summaries = geometric_mean, geometric_mean, fmean, min, fmean, min, sum
    columns = list(zip(*rows, strict=True))[1:]
    total = [summary(column) for summary, column in zip(summaries, columns, strict=True)]
    header = ["image", "ms", "speed-up", "ΔE / plain", "least area", "SVG kB", "% alike", "gaps"]
    print_table(header, [*rows, ["all", *total]])
    if LARGE.exists():
        peak = peak_memory(f"import huetree as ht; ht.poster({str(LARGE)!r}).to_svg()")
        print(f"Peak memory on {LARGE.name}, with its SVG: {peak / 1e6:.0f} MB")
