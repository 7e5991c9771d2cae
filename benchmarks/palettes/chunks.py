"""Two gigapixels in Zarr, quantized by two Dask workers that are limited to 1 GB each."""

import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import huetree as ht
from benchmarks.tools import find_images, print_table

FOLDERS = ("large/histology_cmu1.png",)
SIDE, CHUNK = 45_056, 2048


def peak_bytes():
    with Path("/proc/self/status").open() as status:
        return 1024 * next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))


@cache
def tile_of(path):
    return np.ascontiguousarray(ht.read(path)[..., :3])


def mosaic_chunk(path, block_id):
    """A view of the image that differs from chunk to chunk."""
    rows, columns = (np.arange(CHUNK) + 131 * place for place in block_id[:2])
    return tile_of(path).take(rows, axis=0, mode="wrap").take(columns, axis=1, mode="wrap")


def mosaic(path):
    sides, empty = (CHUNK,) * (SIDE // CHUNK), np.empty((0, 0, 0), np.uint8)
    return da.map_blocks(mosaic_chunk, path, chunks=(sides, sides, (3,)), meta=empty)


@contextmanager
def two_small_workers():
    workers = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1GB"}
    with (
        LocalCluster(**workers, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        yield client


def run(folders):
    with tempfile.TemporaryDirectory() as folder, two_small_workers() as client:
        mosaic(find_images(folders)[0]).to_zarr(f"{folder}/in")
        slide, times = da.from_zarr(f"{folder}/in"), [time.perf_counter()]
        palette = ht.fit_palette(slide)
        times.append(time.perf_counter())
        ht.remap(slide, palette, dither=0).indices.to_zarr(f"{folder}/out")
        times.append(time.perf_counter())
        corner = np.s_[-CHUNK:, -CHUNK:]
        expected = ht.remap(slide[corner].compute(), palette, dither=0).indices
        assert np.array_equal(da.from_zarr(f"{folder}/out")[corner].compute(), expected)
        peak = max(client.run(peak_bytes).values())
    header = ["gigapixels", "fit s", "remap and store s", "peak MB of a worker"]
    print_table(header, [[f"{SIDE**2 / 1e9:.2f}", *np.diff(times), peak / 1e6]])
