"""The time and memory of `metrics`, beside scikit-image's ΔE with its two conversions."""

import tracemalloc
from functools import partial

from skimage.color import deltaE_cie76, rgb2lab

import huetree as ht
from benchmarks.tools import best_time, find_images, print_table

FOLDERS = ("photos/kodim23.png", "photos/kodim05.png", "large/photo_louvre.jpg")


def run(folders):
    for path in find_images(folders):
        pixels = ht.read(path)
        small = ht.quantize(pixels, 12, space="rgb", dither=0)
        picture = small.to_array()
        peer, _ = best_time(partial(peer_delta_e, pixels, picture), 3 if pixels.size < 5e6 else 1)
        names = ("mse", "mae", "psnr", "sigma", "delta_e")
        calls = {name: partial(getattr(ht.metrics, name), pixels, picture) for name in names}
        calls["delta_e, ciede2000"] = partial(calls["delta_e"], formula="ciede2000")
        calls["borsotti_q"] = partial(ht.metrics.borsotti_q, pixels, small)
        rows = []
        for name, call in calls.items():
            seconds, _ = best_time(call)
            tracemalloc.start()
            call()
            rows.append(
                [name, 1000 * seconds, peer / seconds, tracemalloc.get_traced_memory()[1] / 1e6]
            )
            tracemalloc.stop()
        print_table(
            [f"{path.name} (scikit-image {1000 * peer:.0f} ms)", "ms", "speed-up", "MB"], rows
        )


def peer_delta_e(one, other):
    return deltaE_cie76(rgb2lab(one), rgb2lab(other)).mean()
