"""Six swatches of each photo beside colorthief and Material: their error, and their time."""

import numpy as np
from colorthief import ColorThief
from materialyoucolor.quantize import QuantizeCelebi
from materialyoucolor.score.score import Score, ScoreOptions
from PIL import Image
from skimage.color import rgb2lab

import huetree as ht
from benchmarks.tools import HUETREE, best_time, print_table, run_process, unseen_images

FOLDERS = ["photos", "photos-more", "large"]
COLORS = 6
VIVID_SHARE = 0.05
# Material's guide has the picture scaled to fit this square, and reduced to so many colours.
MATERIAL_SIDE = MATERIAL_COLORS = 128
JUDGED_PIXELS = 200_000


def material(path, is_filtered=True):
    image = Image.open(path)
    image.thumbnail((MATERIAL_SIDE, MATERIAL_SIDE))
    pixels = np.asarray(image.convert("RGB")).reshape(-1, 3).tolist()
    options = ScoreOptions(desired=COLORS, fallback_color_argb=0xFF4285F4, filter=is_filtered)
    chosen = Score.score(QuantizeCelebi(pixels, MATERIAL_COLORS), options)
    return [list(color.to_bytes(4))[1:] for color in chosen]


def fast_colorthief(path):
    from fast_colorthief import get_palette

    return get_palette(str(path), COLORS, quality=10)


TOOLS = {
    "swatches": lambda path: ht.swatches(path, COLORS),
    "fit_palette": lambda path: ht.fit_palette(path, COLORS, dither=0),
    "colorthief": lambda path: ColorThief(path).get_palette(COLORS),
    "fast-colorthief": fast_colorthief,
    "Material": material,
    "Material, unfiltered": lambda path: material(path, is_filtered=False),
}


def measure(path):
    """For each tool, the mean ΔE to the nearest swatch over all and over vivid pixels, and ms."""
    pixels = np.asarray(Image.open(path).convert("RGB")).reshape(-1, 3)
    lab = rgb2lab(np.random.default_rng(0).choice(pixels, JUDGED_PIXELS))
    chroma = np.hypot(lab[:, 1], lab[:, 2])
    is_vivid = chroma >= np.quantile(chroma, 1 - VIVID_SHARE)
    for tool in TOOLS.values():
        seconds, colors = best_time(lambda tool=tool: tool(path), 2)
        errors = np.linalg.norm(lab[:, None] - rgb2lab(np.asarray(colors, np.uint8)), axis=2).min(1)
        yield errors.mean(), errors[is_vivid].mean(), 1000 * seconds


def run(folders):
    for folder in folders:
        paths = unseen_images([folder])
        means = np.mean([list(measure(path)) for path in paths], axis=0)
        rows = [[name, *figures] for name, figures in zip(TOOLS, means, strict=True)]
        seconds = [run_process([*HUETREE, "palette", path, "-n", COLORS])[0] for path in paths]
        rows.append(["huetree palette", "", "", 1000 * np.mean(seconds)])
        print_table([f"{folder.name} ({len(paths)})", "ΔE", "ΔE of the vivid", "ms"], rows)
