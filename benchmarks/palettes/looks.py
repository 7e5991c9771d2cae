"""`huetree quantize` against default pngquant: SSIMULACRA2, Butteraugli and bytes."""

import io
from pathlib import Path
from statistics import fmean

import numpy as np
import oxipng
from PIL import Image

import huetree as ht
from benchmarks.judges import butteraugli, pngquant, read, score
from benchmarks.tools import print_table, unseen_images

FOLDERS = ("photos", "photos-more", "graphics", "emoji")
PHOTO = Path(__file__).parents[2] / "docs/images/coffee.png"
EFFORTS = ("fast", "normal", "best")
# Butteraugli takes seconds on a large picture.
MOST_BUTTERAUGLI_PIXELS = 500_000


def quantized(pixels, colors, effort="normal", quality=None):
    """The file that the command writes."""
    file = io.BytesIO()
    result = ht.quantize(pixels, colors, effort=effort, quality=quality)
    result.save(file, effort=effort if quality is None else "best")
    return file.getvalue()


def compare(pictures, colors):
    """For each effort: the mean and the worst gain, and Butteraugli and bytes over pngquant's."""
    peers = [pngquant(pixels, colors) for pixels in pictures]
    judged = [
        number
        for number, pixels in enumerate(pictures)
        if pixels[..., 0].size <= MOST_BUTTERAUGLI_PIXELS
    ]
    judged = judged if colors == 256 else []
    peer_scores = [score(pixels, read(file)) for pixels, file in zip(pictures, peers, strict=True)]
    peer_distance = sum(butteraugli(pictures[number], read(peers[number])) for number in judged)
    for effort in EFFORTS:
        files = [quantized(pixels, colors, effort) for pixels in pictures]
        gains = [
            score(pixels, read(file)) - peer
            for pixels, file, peer in zip(pictures, files, peer_scores, strict=True)
        ]
        distance = sum(butteraugli(pictures[number], read(files[number])) for number in judged)
        sizes = sum(map(len, files)) / sum(map(len, peers))
        yield [
            colors,
            effort,
            fmean(peer_scores),
            fmean(gains),
            min(gains),
            distance / peer_distance if judged else "",
            sizes,
        ]


def at_equal_score(pictures, effort):
    """Our bytes at pngquant's score, over those of pngquant followed by oxipng."""
    ours = theirs = 0
    for pixels in pictures:
        peer = pngquant(pixels, 256)
        theirs += len(oxipng.optimize_from_memory(peer))
        ours += len(quantized(pixels, 256, effort, score(pixels, read(peer))))
    return ours / theirs


def fades():
    """Fades, glows and shadows that no tuning saw."""
    y, x = np.mgrid[:300, :400] / 300
    radius = np.hypot(x - 0.67, y - 0.5)
    photo = read(PHOTO.read_bytes())[50:350, 100:500]
    layers = [
        (np.dstack([0 * x + 20, 250 * y, 190 * x]), x * 0.76),
        (np.dstack([0 * x + 255, 240 - 260 * radius, 160 - 190 * radius]), 1.05 - 2.2 * radius),
        (
            np.where(radius[..., None] < 0.25, (40, 170, 120), 0),
            np.where(radius < 0.25, 1, 1.1 - 2.2 * radius),
        ),
        (np.full((300, 400, 3), 255), 1.02 - y),
        (photo, 1.6 - 2.6 * radius),
    ]
    return [
        np.dstack([color, 255 * alpha.clip(0, 1)]).round().astype(np.uint8)
        for color, alpha in layers
    ]


def thumbnail(pixels):
    image = Image.fromarray(pixels)
    image.thumbnail((160, 160))
    return np.asarray(image)


def run(folders):
    kinds = {"fades": fades()}
    for folder in folders:
        pictures = [read(path.read_bytes()) for path in unseen_images([folder])]
        kinds.setdefault(folder.name.removesuffix("-more"), []).extend(pictures)
    kinds["thumbnails"] = [thumbnail(pixels) for pixels in kinds.get("photos", ())]
    header = ["colours", "effort", "pngquant's", "gain", "worst gain", "Butteraugli", "bytes"]
    for kind, pictures in filter(all, kinds.items()):
        print(f"{kind}: {len(pictures)} pictures")
        sizes = (256,) if kind == "photos" else (256, 64, 16)
        print_table(header, [row for colors in sizes for row in compare(pictures, colors)])
        for effort in EFFORTS[1:] if kind in ("photos", "emoji") else ():
            print(f"{effort}: {at_equal_score(pictures, effort):.3f} of the bytes at its score\n")
