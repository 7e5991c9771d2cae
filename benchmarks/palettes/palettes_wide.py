"""Every palette call on every kind of input, small and ten times larger, the slowest first."""

import io

import numpy as np
from PIL import Image

import huetree as ht
from benchmarks.tools import best_time, find_images, print_table

FOLDERS = ("large/photo_akihabara.jpg",)
INKS = ["#000000", "#ffffff", "#00a040", "#2030c0", "#d02020", "#f0e020", "#f08020"]


def calls_on(pixels):
    random = np.random.default_rng(0)
    fade = np.linspace(-100, 500, pixels.shape[1]).clip(0, 255).astype(np.uint8)
    soft = np.dstack([pixels, np.broadcast_to(fade, pixels.shape[:2])])
    kinds = {
        "alpha": soft,
        "grey": pixels[..., 1].copy(),
        "16-bit": pixels.astype(np.uint16) * 257,
        "float": pixels / np.float32(255),
        "noise": random.integers(0, 256, pixels.shape, np.uint8),
        "noise with alpha": random.integers(0, 256, soft.shape, np.uint8),
        "flat": np.zeros_like(pixels),
        "one row": pixels.reshape(1, -1, 3),
        "one column": pixels.reshape(-1, 1, 3),
    }
    options = {
        "defaults": {},
        "16 colours": {"colors": 16},
        "4,096 colours": {"colors": 4096},
        "best": {"effort": "best"},
        "CIELAB": {"space": "lab"},
        "ordered": {"dither": "ordered"},
        "dither=1": {"dither": 1},
        "locked": {"locked": INKS},
        "weights": {"weights": soft[..., 3]},
    }
    options |= {name: {"method": name} for name in ht.methods.METHODS if name != "auto"}
    small, flat = ht.quantize(pixels), ht.poster(pixels)
    calls = {f"quantize, {name}": (ht.quantize, image, {}) for name, image in kinds.items()}
    calls |= {f"quantize, {name}": (ht.quantize, pixels, each) for name, each in options.items()}
    calls |= {
        f"remap, dither={each}": (ht.remap, pixels, {"palette": INKS, "dither": each})
        for each in (None, 0, "ordered")
    }
    calls |= {f"poster, {name}": (ht.poster, kinds[name], {}) for name in ("alpha", "noise")}
    calls |= {
        f"save {name}": (small.save, io.BytesIO(), {"format": name})
        for name in ("png", "gif", "webp")
    }
    return calls | {
        "fit_palette": (ht.fit_palette, pixels, {}),
        "poster": (ht.poster, pixels, {}),
        "poster to SVG": (type(flat).to_svg, flat, {}),
        "to_array": (np.asarray, small, {}),
    }


def run(folders):
    image = Image.open(find_images(folders)[0]).convert("RGB")
    times = {}
    for size in ((32, 32), (768, 512), (2430, 1620)):
        for name, (call, first, options) in calls_on(np.asarray(image.resize(size))).items():
            seconds, _ = best_time(lambda: call(first, **options), 2)  # noqa: B023
            times.setdefault(name, []).append(
                seconds * (1e3 if size[0] == 32 else 1e9 / np.prod(size))
            )
    rows = sorted(([name, *each] for name, each in times.items()), key=lambda row: -row[-1])
    print_table(["call", "32×32 ms", "0.4 MP ns a pixel", "4 MP ns a pixel"], rows)
