"""Two gigapixels, segmented by two Dask workers that are limited to 1 GB each."""

import os
import tempfile
import time

import numpy as np
import zarr

import huetree as ht
from benchmarks.palettes.chunks import CHUNK, SIDE, mosaic, peak_bytes, two_small_workers
from benchmarks.tools import find_images, print_table

FOLDERS = ("large/histology_cmu1.png",)
COUNT = 10_000


def run(folders):
    with tempfile.TemporaryDirectory() as folder, two_small_workers() as client:
        processes = client.run(os.getpid)

        def timed(name, work):
            start, before = time.perf_counter(), sum(client.run(time.process_time).values())
            result = work()
            assert client.run(os.getpid) == processes, "a worker was restarted"
            spent = sum(client.run(time.process_time).values()) - before
            peaks = max(client.run(peak_bytes).values()) / 1e6, peak_bytes() / 1e6
            header = [f"{SIDE**2 / 1e9:.2f} gigapixels", "s", "workers' CPU s"]
            header += ["peak MB of a worker", "peak MB of client and scheduler"]
            print_table(header, [[name, time.perf_counter() - start, spent, *peaks]])
            return result

        tree = timed("segment", lambda: ht.segment(mosaic(find_images(folders)[0])))
        regions = tree.cut(COUNT)
        print(tree, regions)
        timed("store the labels", lambda: regions.save_labels(f"{folder}/labels.zarr"))
        corner = np.s_[-CHUNK:, -CHUNK:]
        stored = zarr.open(f"{folder}/labels.zarr")[corner]
        assert np.array_equal(stored, regions.labels[corner].compute())
