"""Draw the README's picture: two jobs with default options, by the usual tool and by huetree."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.judges import pngquant, read, score
from benchmarks.palettes.looks import PHOTO, quantized
from benchmarks.tools import flatten
from benchmarks.tracing import by_huetree, by_vtracer, count_nodes, encoded, render

FOLDERS = ()
TARGET = Path("build/showcase.png")
WIDTH, HEIGHT, GAP, CAPTION = 280, 170, 10, 28
CROP = np.s_[45 : 45 + HEIGHT, 150 : 150 + WIDTH]
COLORS = 32
DRAWING = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 280 170">
<rect width="280" height="170" fill="#fdf6e3"/><circle cx="212" cy="52" r="30" fill="#fcbf49"/>
<path d="M0 170V130Q70 90 140 128T280 120V170Z" fill="#2a9d8f"/>
<path d="M84 140V84L60 62M84 98l28-30" fill="none" stroke="#003049" stroke-width="9"/>
<circle cx="52" cy="52" r="22" fill="#d62828"/><circle cx="120" cy="54" r="25" fill="#f77f00"/>
</svg>"""
# The drawing is traced at this much less than the size that it is shown at.
ZOOM = 2


def reduced():
    """Pictures with their captions, whose figures are of the whole photo."""
    pixels = read(PHOTO.read_bytes())
    yield pixels[CROP], f"A photo, reduced to {COLORS} colours"
    for name, tool in ("pngquant", pngquant), ("huetree", quantized):
        shown = read(file := tool(pixels, COLORS))
        yield shown[CROP], f"{name}: score {score(pixels, shown):.0f}, {len(file) / 1000:.0f} kB"


def traced():
    file = encoded(flatten(render(DRAWING, WIDTH // ZOOM), 255), "jpeg", quality=85)
    yield read(file).repeat(ZOOM, axis=0).repeat(ZOOM, axis=1), "A small JPEG, traced to SVG"
    for name, tool in ("vtracer", by_vtracer), ("huetree", by_huetree):
        svg = tool(file, "jpg")
        yield flatten(render(svg, WIDTH), 255), f"{name}: {count_nodes(svg):,} nodes"


def run(_):
    sheet = Image.new("RGB", (3 * (WIDTH + GAP) + GAP, 2 * (HEIGHT + CAPTION) + GAP), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for row, results in enumerate([reduced(), traced()]):
        for column, (pixels, caption) in enumerate(results):
            left, top = GAP + column * (WIDTH + GAP), GAP + row * (HEIGHT + CAPTION)
            sheet.paste(Image.fromarray(pixels), (left, top))
            pen.text((left, top + HEIGHT + 3), caption, "black", font)
    TARGET.parent.mkdir(exist_ok=True)
    sheet.save(TARGET, optimize=True)
    print(TARGET)
