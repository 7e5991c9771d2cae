"""`quantize` on arrays beside imagequant: time, peak memory and error."""

import imagequant
import numpy as np

import huetree as ht
from benchmarks.tools import best_time, geometric_mean, peak_memory, print_table, unseen_images
from huetree.formats.color.distinct import with_alpha
from huetree.formats.inputs import load_for_palette

FOLDERS = ("photos", "large")
LEAST_ERROR = {"space": "rgb", "dither": 0}
LOAD = "import huetree as ht; pixels = ht.read({!r}); "
PEER = (
    "import imagequant; from PIL import Image; "
    "imagequant.quantize_pil_image(Image.fromarray(pixels), dithering_level=0)"
)


def run_imagequant(pixels, colors=256, dither=0.0, repeats=1):
    """Seconds and picture. Its input is made ready outside the clock."""
    height, width, channels = pixels.shape
    flat = pixels.reshape(-1, channels)
    data = with_alpha(flat if channels > 2 else flat[:, [0, 0, 0, 1][: channels + 2]]).tobytes()
    seconds, (indices, palette) = best_time(
        lambda: imagequant.quantize_raw_rgba_bytes(data, width, height, dither, colors), repeats
    )
    table = np.array(palette, np.uint8).reshape(-1, 4)[:, : 4 if channels % 2 == 0 else 3]
    return seconds, table[np.frombuffer(indices, np.uint8).reshape(height, width)]


def measure(path):
    pixels = load_for_palette(path).pixels
    repeats = 7 if pixels.size < 5e6 else 3
    peer, picture = run_imagequant(pixels, repeats=repeats // 3)
    peer_dithered, _ = run_imagequant(pixels, dither=1.0, repeats=repeats // 3)
    normal, result = best_time(lambda: ht.quantize(pixels, **LEAST_ERROR), repeats)
    fast, rough = best_time(lambda: ht.quantize(pixels, **LEAST_ERROR, effort="fast"), repeats)
    default, _ = best_time(lambda: ht.quantize(pixels), repeats)
    quick, _ = best_time(lambda: ht.quantize(pixels, effort="fast"), repeats)
    error, peer_error, rough_error = (
        ht.metrics.mse(pixels, each) + 1e-9 for each in (result, picture, rough)
    )
    times = [1000 * normal, 1000 * peer, peer / normal, error / peer_error]
    return [
        *times,
        fast / normal,
        rough_error / error,
        1000 * default,
        peer_dithered / default,
        1000 * quick,
    ]


def run(folders):
    header = ["image", "rgb ms", "imagequant ms", "speed-up", "MSE / its", "fast / normal time"]
    header += ["fast / normal MSE", "default ms", "speed-up, dithered", "fast ms"]
    for folder in folders:
        paths = unseen_images([folder])
        rows = [[path.name, *measure(path)] for path in paths]
        columns = list(zip(*rows, strict=True))[1:]
        print_table(header, [*rows, ["geometric mean", *map(geometric_mean, columns)]])
        print(f"Highest MSE against imagequant's: {max(columns[3]):.3f}")
        largest = max(paths, key=lambda path: path.stat().st_size)
        calls = "ht.quantize(pixels, space='rgb', dither=0)", PEER
        ours, theirs = (peak_memory(LOAD.format(str(largest)) + call) / 1e6 for call in calls)
        print(f"Peak memory on {largest.name}: {ours:.0f} MB; imagequant {theirs:.0f} MB\n")
