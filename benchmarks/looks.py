"""Default `huetree quantize` against default pngquant: SSIMULACRA2 and bytes."""

import io
import subprocess
from statistics import fmean

from benchmarks.tools import HUETREE, find_images, print_table, ssimulacra2

FOLDERS = ("photos", "graphics")
COMMANDS = [*HUETREE, "quantize", "-q", "-"], ["pngquant", "-"]


def measure(path):
    data = path.read_bytes()
    files = [
        subprocess.run(line, input=data, capture_output=True, check=True).stdout
        for line in COMMANDS
    ]
    return [
        *(ssimulacra2(path, io.BytesIO(file)) for file in files),
        *(len(file) / 1000 for file in files),
    ]


def run(folders):
    for folder in folders:
        paths = [path for path in find_images([folder]) if path.suffix.lower() == ".png"]
        rows = [[path.name, *measure(path)] for path in paths]
        _, scores, peer_scores, sizes, peer_sizes = zip(*rows, strict=True)
        total = [
            "mean score, total kB",
            fmean(scores),
            fmean(peer_scores),
            sum(sizes),
            sum(peer_sizes),
        ]
        print_table([folder.name, "SSIMULACRA2", "pngquant's", "kB", "pngquant's"], [*rows, total])
