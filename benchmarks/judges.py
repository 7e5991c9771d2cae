"""pngquant's files, and the two judges of looks, for pixels in memory."""

import io
import re
import subprocess
import tempfile

import numpy as np
from PIL import Image

from benchmarks.tools import flatten
from huetree.metrics.perceptual_score import compare


def read(data):
    """A file's pixels as RGB, or as RGBA if any is not opaque."""
    pixels = np.asarray(Image.open(io.BytesIO(data)).convert("RGBA"))
    return np.ascontiguousarray(pixels if pixels[..., 3].min() < 255 else pixels[..., :3])


def pngquant(pixels, colors):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "png", compress_level=1)
    command = ["pngquant", str(colors), "-"]
    return subprocess.run(command, input=file.getvalue(), capture_output=True, check=True).stdout


def backgrounds(pixels):
    return (255, 0) if pixels.shape[2] == 4 else (255,)


def score(original, result):
    """SSIMULACRA2, the worse of over white and black. The tests hold our kernel to the package."""
    return min(compare(original, result, level, None).whole for level in backgrounds(original))


def butteraugli(original, result):
    """Butteraugli's 3-norm, the worse of over white and black."""
    distances = []
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/original.ppm", f"{folder}/result.ppm"]
        for level in backgrounds(original):
            for path, pixels in zip(paths, (original, result), strict=True):
                Image.fromarray(flatten(pixels, level)).save(path)
            said = subprocess.run(
                ["butteraugli_main", *paths], capture_output=True, text=True, check=True
            )
            distances.append(float(re.search(r"3-norm: (\S+)", said.stdout)[1]))
    return max(distances)
