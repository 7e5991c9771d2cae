"""`poster` as a tracer, beside vtracer and potrace: error against the source, nodes and time."""

import io
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import fmean

import numpy as np
import vtracer
from PIL import Image

import huetree as ht
from benchmarks.tools import DATA, best_time, flatten, held_out, print_table

FOLDERS = ("vector",)
SIZE, ZOOM, QUALITY = 256, 4, 75
SCAN = DATA / "graphics/scan_linn.png"
# A few lines of body text, which are rendered at eight times their size.
SCAN_DETAIL, SCAN_ZOOM = (340, 1280, 1040, 1540), 8
NUMBERS = {"m": 2, "l": 2, "h": 1, "v": 1, "c": 6, "s": 4, "q": 4, "t": 2, "a": 7}


def render(svg, width):
    command = ["rsvg-convert", "-w", str(width)]
    done = subprocess.run(command, input=svg.encode(), capture_output=True, check=True)
    return np.asarray(Image.open(io.BytesIO(done.stdout)).convert("RGBA"))


def count_nodes(svg):
    """The moves, lines and curves of all paths, whether or not their letter is repeated."""
    paths = " ".join(re.findall(r'\sd="([^"]*)"', svg)).lower()
    return sum(
        len(re.findall(r"\d*\.\d+|\d+", numbers)) // NUMBERS[letter]
        for letter, numbers in re.findall(r"([mlhvcsqta])([^a-z]*)", paths)
    )


def encoded(pixels, format, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **options)
    return file.getvalue()


def by_huetree(data, format, **options):
    return ht.poster(io.BytesIO(data), **options).to_svg()


def by_vtracer(data, format, **options):
    return vtracer.convert_raw_image_to_svg(data, img_format=format, **options)


def by_potrace(data):
    with tempfile.TemporaryDirectory() as folder:
        Image.open(io.BytesIO(data)).convert("1").save(Path(folder, "in.pbm"))
        command = ["potrace", "--svg", "-o", "-", Path(folder, "in.pbm")]
        return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def inputs_of(source, size):
    """Each kind of input with its format and bytes."""
    pixels = render(source, size)
    return {
        "PNG": ("png", encoded(flatten(pixels, 255), "png")),
        "transparent PNG": ("png", encoded(pixels, "png")),
        "JPEG": ("jpg", encoded(flatten(pixels, 255), "jpeg", quality=QUALITY)),
    }


def rmse(svg, truth):
    drawn = flatten(render(svg, truth.shape[1]), 255)
    return float(np.sqrt(np.square(drawn.astype(np.float32) - truth).mean()))


def drawings(paths):
    found = {}
    for source in map(Path.read_text, paths):
        truth = flatten(render(source, SIZE * ZOOM), 255)
        for kind, (format, data) in inputs_of(source, SIZE).items():
            for tracer in (by_huetree, by_vtracer):
                seconds, svg = best_time(lambda: tracer(data, format))  # noqa: B023
                figures = rmse(svg, truth), count_nodes(svg), len(svg) / 1000, 1000 * seconds
                found.setdefault(kind, {}).setdefault(tracer, []).append(figures)
    rows = []
    for kind, tracers in found.items():
        ours, theirs = np.array(tracers[by_huetree]), np.array(tracers[by_vtracer])
        rows.append([f"{kind}: huetree", *ours.mean(axis=0)])
        rows.append([f"{kind}: vtracer", *theirs.mean(axis=0)])
        rows.append(["ratio of the means", *ours.mean(axis=0) / theirs.mean(axis=0)])
        rows.append(["worst ratio", *(ours / theirs).max(axis=0)])
    print_table(["input", "RMSE", "nodes", "kB", "ms"], rows)
    print(f"The sources have {fmean(count_nodes(path.read_text()) for path in paths):.0f} nodes.\n")


def wobble(svg, width):
    """The length of the enlarged outlines, in pixels of the scan. Stairs and wobble add to it."""
    grey = flatten(render(svg, width * SCAN_ZOOM), 255)[..., 0] / 255
    return float(np.hypot(*np.gradient(grey)).sum() / SCAN_ZOOM)


def scan():
    page = np.asarray(Image.open(SCAN).convert("RGB"))
    left, top, right, bottom = SCAN_DETAIL
    detail = page[top:bottom, left:right]
    tracers = {
        "huetree": lambda data: by_huetree(data, "png", colors=2),
        "potrace": by_potrace,
        "vtracer": lambda data: by_vtracer(data, "png"),
        "vtracer, binary": lambda data: by_vtracer(data, "png", colormode="binary"),
    }
    rows, data = [], SCAN.read_bytes()
    for name, tracer in tracers.items():
        seconds, svg = best_time(lambda: tracer(data), 2)  # noqa: B023
        part = tracer(encoded(detail, "png"))
        figures = wobble(part, right - left), rmse(part, detail)
        rows.append([name, count_nodes(svg), len(svg) / 1000, seconds, *figures])
    print_table(["scan", "nodes", "kB", "seconds", "detail's outline", "detail's RMSE"], rows)


def scaling(source):
    rows = []
    for size in (512, 1024, 2048):
        format, data = inputs_of(source, size)["PNG"]
        times = [best_time(lambda: by(data, format), 2)[0] for by in (by_huetree, by_vtracer)]  # noqa: B023
        rows.append([size, *(1e9 * seconds / size**2 for seconds in times)])
    print_table(["width", "huetree, ns a pixel", "vtracer"], rows)


def run(folders):
    paths = [path for folder in folders for path in held_out([*Path(folder).glob("*.svg")])]
    drawings(paths)
    scaling(paths[0].read_text())
    if SCAN.exists():
        scan()
