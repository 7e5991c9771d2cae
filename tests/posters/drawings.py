"""Drawings with exact anti-aliasing, and the shapes of an SVG."""

import re
import shutil
import subprocess
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from PIL import Image

INKS = np.uint8([[255, 255, 255], [0, 48, 73], [214, 40, 40], [252, 191, 73]])
needs_rsvg = pytest.mark.skipif(shutil.which("rsvg-convert") is None, reason="needs rsvg-convert")


def draw(shapes, size=(96, 96), inks=INKS, fine=8):
    """Shapely shapes in the inks from 1 on, over ink 0, with box-filtered edges."""
    y, x = (np.mgrid[: size[0] * fine, : size[1] * fine] + 0.5) / fine
    labels = np.zeros(x.shape, np.uint8)
    for ink, shape in enumerate(shapes, 1):
        labels[shapely.contains_xy(shape, x, y)] = ink
    blocks = inks[labels].reshape(size[0], fine, size[1], fine, -1)
    return blocks.mean(axis=(1, 3)).round().astype(np.uint8)


def disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius, 64)


def segments_of(path):
    """Each ring of relative path data, as a list of the `(2 or 4, 2)` points of its segments."""
    if "M0 0" in path:
        return [ring for part in path.split("M0 0") for ring in segments_of(part)]
    rings, here = [], np.zeros(2)
    for letter, text in re.findall(r"([a-z])([^a-z]*)", path):
        numbers = np.array(re.findall(r"-?(?:\d*\.\d+|\d+)", text), float)
        if letter == "m":
            start = here = here + numbers[:2]
            rings.append([])
            letter, numbers = "l", numbers[2:]
        if letter in "hv":
            numbers = np.outer(numbers, (letter == "h", letter == "v"))
        if letter == "z":
            numbers = (start - here)[: 2 * (np.abs(start - here).max() > 1e-6)]
        for steps in numbers.reshape(-1, 3 if letter == "c" else 1, 2):
            rings[-1].append(np.vstack([here, here + steps]).round(2))
            here = rings[-1][-1][-1]
    return rings


def points_of(ring, steps=16):
    t = np.arange(steps)[:, None] / steps
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3])
    return np.vstack([weights @ each if len(each) == 4 else each[:1] for each in ring])


def rings_of(svg):
    """The rings of each group, by its name, in the order of painting."""
    return {
        group.get("id"): segments_of(group[0].get("d")) for group in ElementTree.fromstring(svg)
    }


def winding(rings, x, y):
    total = np.zeros(np.shape(x), int)
    for points in map(points_of, rings):
        for (x0, y0), (x1, y1) in zip(points, np.roll(points, -1, axis=0), strict=True):
            side = (x1 - x0) * (y - y0) - (x - x0) * (y1 - y0)
            total += (y0 <= y) & (y < y1) & (side > 0)
            total -= (y1 <= y) & (y < y0) & (side < 0)
    return total


def render(svg, zoom=1):
    command = ["rsvg-convert", "-z", str(zoom)]
    done = subprocess.run(command, input=svg.encode(), capture_output=True, check=True)
    return np.asarray(Image.open(BytesIO(done.stdout)).convert("RGBA"))
