"""Supervoxels of a confocal stack beside two SLICs, and a voxel's cost beside a pixel's.

The folder holds `nuclei.tif` and `nuclei_label.tif`. Every side may use all cores.
"""

from functools import partial

import numpy as np
import tifffile

import huetree as ht
from benchmarks.objects.superpixels import accuracy, explained_variation
from benchmarks.tools import DATA, best_time, peak_memory, print_table

FOLDERS = ["science"]
SPACING = (0.29, 0.26, 0.26)
PHOTO = DATA / "large/photo_akihabara.jpg"
ASKED = 2000
# Each peer's weight of distance against value: its default, for values from 0 to 100.
COMPACTNESS = 0.1
PROXIMITY = 10
SETTINGS = {
    "smoothness=0": (0, False),
    "smoothness=1": (1, False),
    "smoothness=1, refined": (1, True),
}


def scikit_image(volume):
    from skimage.segmentation import slic

    return slic(volume, ASKED, COMPACTNESS, spacing=SPACING, channel_axis=None)


def simple_itk(volume):
    import SimpleITK

    # Its weight suits values from 0 to 100, as in CIELAB.
    image = SimpleITK.GetImageFromArray(volume.astype(np.float32) * (100 / np.ptp(volume)))
    side = round((volume.size / ASKED) ** (1 / 3))
    return SimpleITK.GetArrayFromImage(SimpleITK.SLIC(image, [side] * 3, PROXIMITY))


def ours(volume, count, smoothness, refine):
    tree = ht.segment(volume, spacing=SPACING, smoothness=smoothness)
    return tree.cut(count, refine=refine).labels


def border_share(labels):
    """The share of voxel faces that lie between two regions."""
    return np.mean([np.mean(np.diff(labels, axis=axis) != 0) for axis in range(3)])


def compare(volume, truth):
    def row(name, seconds, labels):
        scores = explained_variation(volume, labels), accuracy(labels, truth), border_share(labels)
        return [name, len(np.unique(labels)), *scores, seconds]

    rows = []
    for name, peer in {"scikit-image SLIC": scikit_image, "SimpleITK SLIC": simple_itk}.items():
        rows.append(row(name, *best_time(partial(peer, volume), 2)))
        count = rows[-1][1]
        for name, setting in SETTINGS.items():
            rows.append(row(name, *best_time(partial(ours, volume, count, *setting), 2)))
    print_table(["nuclei", "regions", "explained", "accuracy", "faces on a border", "s"], rows)


def costs(path, values, smoothness):
    """Nanoseconds, and peak bytes beyond those of a tiny job, for each pixel or voxel."""
    axis = None if path.suffix == ".tif" else "auto"
    seconds, tree = best_time(lambda: ht.segment(values, channel_axis=axis, smoothness=smoothness))
    start = "import huetree as ht, tifffile; ht.segment([[0]]).cut(1)"
    job = f"ht.segment({str(path)!r}, smoothness={smoothness}).cut(1000)"
    peak = peak_memory(f"{start}; {job}") - peak_memory(start)
    return np.array([1e9 * seconds, peak]) / np.prod(tree.shape)


def run(folders):
    path = folders[0] / "nuclei.tif"
    volume, photo, rows = tifffile.imread(path), ht.read(PHOTO), []
    compare(volume, tifffile.imread(folders[0] / "nuclei_label.tif"))
    for smoothness in (0, 1):
        pixel, voxel = costs(PHOTO, photo, smoothness), costs(path, volume, smoothness)
        rows.append([f"smoothness={smoothness}", *np.ravel([pixel, voxel, voxel / pixel], "F")])
    header = ["ns a pixel", "a voxel", "ratio", "peak bytes a pixel", "a voxel", "ratio"]
    print_table(["building", *header], rows)
