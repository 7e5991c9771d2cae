"""What benchmarks share: images, clocks, memory, SSIMULACRA2 and tables."""

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from importlib import metadata
from pathlib import Path
from statistics import geometric_mean as geometric_mean

import numpy as np
from PIL import Image

from huetree.core.threads import available_cores
from huetree.formats.inputs import load_for_palette
from huetree.formats.reading import SUFFIXES

DATA = Path(os.environ.get("HUETREE_DATA") or Path(__file__).resolve().parents[2] / "shared/data")
PACKAGES = ["huetree", "numpy", "pillow", "imagecodecs", "imagequant", "pngquant-cli", "pyoxipng"]
PACKAGES += ["scikit-learn", "scikit-image", "higra", "ssimulacra2", "fast-slic", "vtracer"]
PACKAGES += ["simpleitk"]
# A set of up to so many is not divided.
FEW = 5
HUETREE = [sys.executable, "-m", "huetree"]

# A child inherits its parent's peak memory, so a small process starts the one that is measured.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(os.waitstatus_to_exitcode(status))
"""


def find_images(folders):
    """The images directly in each folder, in order. A file stands for itself."""
    groups = (sorted(path.iterdir()) if path.is_dir() else [path] for path in map(Path, folders))
    return [path for group in groups for path in group if path.suffix.lower() in SUFFIXES]


def unseen_images(folders):
    """The test part of each folder. A file, or a folder of a few, stands for itself."""
    groups = (find_images([folder]) for folder in folders)
    return [path for group in groups for path in (held_out(group) if len(group) > FEW else group)]


def held_out(paths):
    """The test part of one set: every third file by name. No tuning may see it."""
    return sorted(paths)[2::3]


def for_tuning(paths):
    """The two thirds of one set that are not held out."""
    return [path for number, path in enumerate(sorted(paths)) if number % 3 != 2]


def best_time(call, repeats=3):
    """The least seconds that `call()` takes in `repeats` runs, and its result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def run_process(command, repeats=1, allowed=(0,)):
    """The least seconds and the peak bytes of a command, each run a fresh process."""
    runs = []
    for _ in range(repeats):
        launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
        done = subprocess.run(launch, capture_output=True, text=True)
        if done.returncode not in allowed:
            raise RuntimeError(f"{command} failed: {done.stderr}")
        seconds, peak = done.stdout.split()
        runs.append((float(seconds), int(peak)))
    return min(runs)


def peak_memory(code):
    """The peak bytes of a fresh Python that runs `code`."""
    return run_process([sys.executable, "-c", code])[1]


def flatten(pixels, background):
    """uint8 `(H, W, C)` pixels as RGB over a grey level."""
    color = np.broadcast_to(pixels[..., : 3 if pixels.shape[2] > 2 else 1], (*pixels.shape[:2], 3))
    if pixels.shape[2] in (1, 3):
        return np.ascontiguousarray(color)
    alpha = pixels[..., -1:] / 255
    return np.rint(color * alpha + background * (1 - alpha)).astype(np.uint8)


def ssimulacra2(original, result):
    """The score of two images of any kind; with alpha, the worse of over white and over black."""
    from ssimulacra2 import compute_ssimulacra2

    pair = [load_for_palette(image).pixels for image in (original, result)]
    has_alpha = any(pixels.shape[2] in (2, 4) and pixels[..., -1].min() < 255 for pixels in pair)
    scores = []
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/original.bmp", f"{folder}/result.bmp"]
        for background in (255, 0) if has_alpha else (255,):
            flat = [flatten(pixels, background) for pixels in pair]
            for path, pixels in zip(paths, flat, strict=True):
                Image.fromarray(pixels).save(path)
            scores.append(100.0 if np.array_equal(*flat) else compute_ssimulacra2(*paths))
    return float(min(scores))


def print_table(header, rows):
    """Print a Markdown table. Floats get four significant digits, whole numbers commas."""
    cells = [[_text(value) for value in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    for first, *rest in cells:
        padded = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        print("|", " | ".join(padded), "|")
    print(flush=True)


def environment():
    """The hardware and the versions, in two lines."""
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    hardware = f"{model[1] if model else platform.machine()}, {available_cores()} cores"
    installed = {package.name.lower(): package.version for package in metadata.distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in PACKAGES if name in installed)
    return f"{hardware}, {platform.system()}, Python {platform.python_version()}\n{versions}"


def _text(value):
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:#.4g}"
    return f"{value:,}" if isinstance(value, int | np.integer) else str(value)
