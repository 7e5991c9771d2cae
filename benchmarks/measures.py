"""The time and memory of each of `metrics`, beside its own peer."""

import math
import tracemalloc
from functools import partial

import numpy as np
from skimage import color
from skimage import metrics as skimage_metrics

import huetree as ht
from benchmarks.tools import best_time, find_images, print_table

FOLDERS = ("photos/kodim23.png", "photos/kodim05.png", "large/photo_louvre.jpg")
# scikit-image takes many seconds for ΔE on more, so a larger image is cropped for all.
MOST_PIXELS = 3_000_000


def peer_delta_e(difference, one, other):
    return difference(color.rgb2lab(one), color.rgb2lab(other)).mean()


# Each measure, its peer's name, and the peer. scikit-image has no MAE.
MEASURES = {
    "mse": (ht.metrics.mse, "scikit-image", skimage_metrics.mean_squared_error),
    "sigma": (
        ht.metrics.sigma,
        "scikit-image",
        lambda *pair: math.sqrt(skimage_metrics.mean_squared_error(*pair)),
    ),
    "psnr": (ht.metrics.psnr, "scikit-image", skimage_metrics.peak_signal_noise_ratio),
    "mae": (
        ht.metrics.mae,
        "NumPy",
        lambda *pair: np.abs(np.subtract(*pair, dtype=np.int16)).mean(),
    ),
    "delta_e": (ht.metrics.delta_e, "scikit-image", partial(peer_delta_e, color.deltaE_cie76)),
    "delta_e, ciede2000": (
        partial(ht.metrics.delta_e, formula="ciede2000"),
        "scikit-image",
        partial(peer_delta_e, color.deltaE_ciede2000),
    ),
}
RUNS = 3


def run(folders):
    for path in find_images(folders):
        pixels = ht.read(path)
        pixels = pixels[: MOST_PIXELS // pixels.shape[1]]
        small = ht.quantize(pixels, 12, space="rgb", dither=0)
        picture, rows = small.to_array(), []
        for name, (measure, peer_name, peer) in MEASURES.items():
            seconds, value, megabytes = cost(partial(measure, pixels, picture))
            peer_seconds, peer_value, peer_megabytes = cost(partial(peer, pixels, picture))
            assert math.isclose(value, peer_value, rel_tol=0.01), name
            theirs = [peer_name, 1000 * peer_seconds, peer_megabytes, peer_seconds / seconds]
            rows.append([name, 1000 * seconds, megabytes, *theirs])
        seconds, _, megabytes = cost(partial(ht.metrics.borsotti_q, pixels, small))
        rows.append(["borsotti_q", 1000 * seconds, megabytes, "none", "", "", ""])
        title = f"{path.name}, {pixels.shape[1]}×{pixels.shape[0]}"
        print_table([title, "ms", "MB", "peer", "its ms", "its MB", "speed-up"], rows)


def cost(call):
    """The least seconds of a call, its value, and its peak of memory in megabytes."""
    seconds, value = best_time(call, RUNS)
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, value, peak / 1e6
