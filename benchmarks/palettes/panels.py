"""From a JPEG to an 800×480 panel, as a call and as a command, beside Pillow and ImageMagick.

Each photo is first saved at 1.5 and at 24 megapixels. The tone error is the mean difference in sRGB
values from the photo, once the light of both is blurred.
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy.ndimage import gaussian_filter

import huetree as ht
from benchmarks.tools import HUETREE, best_time, find_images, print_table, run_process
from huetree.core.color import linear_table, linear_to_srgb

FOLDERS = ("large/photo_louvre.jpg",)
INKS = ["#000000", "#ffffff", "#00a040", "#2030c0", "#d02020", "#f0e020", "#f08020"]
PANEL, SIZE = (800, 480), "800x480:fill"
SOURCES = {"1.5 MP": (1500, 1000), "24 MP": (6000, 4000)}
# Its arguments are the input, the output, and whether libjpeg may scale while it decodes.
PILLOW = f"""
import sys
from PIL import Image, ImageOps
def convert(source, target, draft):
    image, inks = Image.open(source), Image.new("P", (1, 1))
    inks.putpalette(bytes.fromhex("{"".join(INKS).replace("#", "")}"))
    if draft:
        image.draft(None, {PANEL})
    image = ImageOps.fit(image, {PANEL}, Image.Resampling.LANCZOS)
    image.quantize(palette=inks).save(target, "bmp")
if __name__ == "__main__":
    convert(*sys.argv[1:])
"""


def run(folders):
    with tempfile.TemporaryDirectory() as folder:
        for path in find_images(folders):
            for label, size in SOURCES.items():
                source = Path(folder, "photo.jpg")
                ImageOps.fit(Image.open(path).convert("RGB"), size).save(source, quality=90)
                header = ["call, ms", "command, ms", "command, MB", "tone error"]
                print_table([f"{path.name} at {label}", *header], whole_job(source))
            steps(ht.read(source))


def whole_job(source):
    target, inks, pillow = source.with_name("panel.bmp"), source.with_name("inks.png"), {}
    exec(PILLOW, pillow)
    ht.Palette(INKS).save(inks)
    ours = [*HUETREE, "quantize", source, "--resize", SIZE, "--palette", ",".join(INKS), "-qf"]
    ways = {
        "huetree": (
            lambda: ht.remap(ht.resize(source, SIZE), INKS).save(io.BytesIO(), "bmp"),
            [*ours, "-o", target],
        )
    }
    for name, draft in (("Pillow", ""), ("Pillow, draft mode", "yes")):
        ways[name] = (
            lambda draft=draft: pillow["convert"](source, io.BytesIO(), draft),
            [sys.executable, "-c", PILLOW, source, target, draft],
        )
    if magick := shutil.which("magick"):
        fill = ["-resize", "800x480^", "-gravity", "center", "-extent", "800x480"]
        dither = ["-dither", "FloydSteinberg", "-remap", inks]
        ways["ImageMagick"] = None, [magick, source, *fill, *dither, target]
    truth = reference(source)
    for name, (call, command) in ways.items():
        seconds, peak = run_process(command, 3)
        error = np.abs(as_seen(linear_table(256)[ht.read(target)]) - truth).mean()
        yield [name, 1000 * best_time(call)[0] if call else "", 1000 * seconds, peak / 1e6, error]


def reference(source):
    """The photo on the panel's grid, by Pillow's Lanczos filter on linear light."""
    planes = (
        Image.fromarray(linear_table(256)[np.asarray(band)]) for band in Image.open(source).split()
    )
    return as_seen(
        np.dstack([ImageOps.fit(plane, PANEL, Image.Resampling.LANCZOS) for plane in planes])
    )


def as_seen(light):
    """sRGB values of light that is blurred, as by an eye too far away to see single pixels."""
    return 255 * linear_to_srgb(gaussian_filter(light, (2, 2, 0)).clip(0, 1))


def steps(pixels):
    image, small = Image.fromarray(pixels), ht.resize(pixels, SIZE)
    panel = ht.remap(small, INKS)
    peers = panel.to_pil(), Image.fromarray(small.pixels)
    calls = {
        "resize from 24 MP": (
            lambda: ht.resize(pixels, SIZE),
            lambda: ImageOps.fit(image, PANEL, Image.Resampling.LANCZOS),
        ),
        "floyd-steinberg": (
            lambda: ht.remap(small, INKS),
            lambda: peers[1].quantize(palette=peers[0]),
        ),
        **{
            name: (lambda name=name: ht.remap(small, INKS, dither=name), None)
            for name in ("atkinson", "blue-noise", "bayer4", "bayer16")
        },
        "bin": (lambda: panel.encode("bin"), lambda: peers[0].tobytes("raw", "P;4")),
        "h": (lambda: panel.encode("h"), None),
    }
    rows = [
        [name, *(1000 * best_time(call, 5)[0] if call else "" for call in pair)]
        for name, pair in calls.items()
    ]
    print_table(["one step, ms", "huetree", "Pillow"], rows)
