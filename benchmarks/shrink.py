"""`huetree shrink` against pngquant followed by oxipng: bytes, looks and time.

pngquant runs with `--quality 70-100 --skip-if-larger`, and oxipng at its default level. The peers
also reduce grey and few-colour files and change their colour type, which `shrink` never does.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

import oxipng

from benchmarks.tools import (
    HUETREE,
    best_time,
    find_images,
    held_out,
    print_table,
    run_process,
    ssimulacra2,
)

FOLDERS = ["graphics"]


def run(folders):
    images = [path for path in held_out(find_images(folders)) if path.suffix == ".png"]
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        seconds = run_process([*HUETREE, "shrink", *images, "-o", ours])[0]
        their_seconds = best_time(lambda: peers(images, theirs), 1)[0]
        print(f"huetree {seconds:.2f} s, pngquant and oxipng {their_seconds:.2f} s\n", flush=True)
        rows = []
        for image in images:
            results = Path(ours, image.name), Path(theirs, image.name)
            sizes = (path.stat().st_size / 1000 for path in (image, *results))
            rows.append([image.name, *sizes, *(ssimulacra2(image, path) for path in results)])
    _, *columns = zip(*rows, strict=True)
    rows.append(["total kB, least score", *map(sum, columns[:3]), *map(min, columns[3:])])
    print_table(["file", "kB", "huetree", "peers", "huetree's score", "peers' score"], rows)


def peers(images, folder):
    copies = [shutil.copyfile(image, Path(folder, image.name)) for image in images]
    options = ["--quality", "70-100", "--skip-if-larger", "--force", "--ext", ".png"]
    # It reports the files that it skips in its exit status.
    subprocess.run(["pngquant", *options, *copies], check=False)
    for copy in copies:
        oxipng.optimize(copy)
