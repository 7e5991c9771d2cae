import io
import json

import nibabel
import numpy as np
import pytest
import tifffile
import xarray
import zarr
from scipy import ndimage
from skimage import measure

import huetree as ht
from huetree.cli import main

STEPS = (2.0, 0.5, 0.25)
AFFINE = np.array([[0, -0.5, 0, 10], [2, 0, 0, -20], [0, 0, 0.25, 5], [0, 0, 0, 1]])


def blobs(*bands, shape=(6, 20, 24)):
    noise = np.random.default_rng(0).normal(size=shape + bands)
    smooth = ndimage.gaussian_filter(noise, (1, 2, 2) + (0,) * len(bands))
    return ((smooth - smooth.min()) / np.ptp(smooth) * 4000).astype(np.uint16)


def labels_of(image, **options):
    return ht.segment(image, smoothness=1, **options).cut(12).labels


@pytest.mark.parametrize("refine", [False, True])
@pytest.mark.parametrize(("connectivity", "axes"), [(None, 1), (6, 1), (18, 2), (26, 3)])
def test_a_masked_volume_gives_connected_regions_and_their_sigma(connectivity, axes, refine):
    volume = blobs().astype(float)
    mask = np.ones(volume.shape, bool)
    mask[2:4, 5:9] = False
    tree = ht.segment(volume, mask=mask, channel_axis=None, connectivity=connectivity)
    regions = tree.cut(15, refine=refine)
    assert np.array_equal(regions.labels > 0, mask)
    assert measure.label(regions.labels, connectivity=axes).max() == 15
    error = (regions.to_array() - volume)[mask]
    assert regions.sigma == pytest.approx(np.sqrt(np.mean(error**2)), rel=1e-5)


@pytest.mark.parametrize("superpixels", [None, 50])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_the_bands_of_a_volume_come_back_where_they_were(axis, superpixels):
    volume = blobs(5)
    moved = np.moveaxis(volume, -1, axis)
    classes = ht.cluster(moved, channel_axis=axis, superpixels=superpixels).cut(4, refine=True)
    last = ht.cluster(volume, channel_axis=3, superpixels=superpixels).cut(4, refine=True)
    assert np.array_equal(classes.to_array(), np.moveaxis(last.to_array(), -1, axis))
    assert classes.overlay().shape == (6, 20, 24, 3)
    assert classes._repr_png_().startswith(b"\x89PNG")


def test_the_table_of_a_volume_agrees_with_scikit_image():
    volume = blobs()
    regions = ht.segment(volume, spacing=STEPS).cut(9)
    table, names = regions.table(), ("area", "centroid", "bbox", "intensity_mean")
    plain = measure.regionprops_table(regions.labels, volume, names)
    real = measure.regionprops_table(regions.labels, volume, names, spacing=STEPS)
    ours = ["area", "centroid_plane", "centroid_row", "centroid_column"]
    ours += ["front", "top", "left", "back", "bottom", "right", "mean_0"]
    assert np.allclose([table[name] for name in ours], list(plain.values()))
    ours = ["volume", "centroid_z", "centroid_y", "centroid_x"]
    assert np.allclose([table[name] for name in ours], list(real.values())[:4])


def test_spacing_weighs_borders_but_its_unit_does_not():
    assert np.array_equal(labels_of(blobs(), spacing=(8, 2, 1)), labels_of(blobs(), spacing=STEPS))
    assert (labels_of(blobs(), spacing=(1, 1, 1)) != labels_of(blobs(), spacing=STEPS)).any()


def write_imagej(path, volume, axes="ZYX", **options):
    notes = {"axes": axes, "spacing": STEPS[0], "unit": "um"}
    tifffile.imwrite(path, volume, imagej=True, resolution=(4, 2), metadata=notes, **options)


def write_ome(path, volume):
    sizes = {"PhysicalSizeZ": 2000, "PhysicalSizeZUnit": "nm"}
    sizes |= {"PhysicalSizeY": 0.5, "PhysicalSizeX": 0.25}
    tifffile.imwrite(path, volume, ome=True, metadata={"axes": "ZYX", **sizes})


def write_ome_zarr(path, volume):
    group = zarr.create_group(path, zarr_format=2)
    group.create_array("0", data=volume[None, None])
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 1, *STEPS]}]}
    axes = [{"name": name, "unit": "micrometer"} for name in "tczyx"]
    group.attrs["multiscales"] = [{"version": "0.4", "axes": axes, "datasets": [level]}]


def write_nifti(path, volume, affine=AFFINE):
    nibabel.save(nibabel.Nifti1Image(volume, affine), path)


WRITERS = {
    "imagej.tif": write_imagej,
    "one-header.tif": lambda path, volume: write_imagej(path, volume, truncate=True),
    "a.ome.tif": write_ome,
    "ome.zarr": write_ome_zarr,
    "a.nii": write_nifti,
    "a.nii.gz": write_nifti,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_says_that_it_is_a_volume_and_gives_its_spacing(tmp_path, name):
    WRITERS[name](tmp_path / name, blobs())
    regions = ht.segment(tmp_path / name, smoothness=1).cut(12)
    assert regions.tags.spacing.steps == pytest.approx(STEPS)
    assert np.array_equal(regions.labels, labels_of(blobs(), spacing=STEPS))


def test_the_channels_of_a_hyperstack_and_of_an_xarray_are_bands(tmp_path):
    volume = blobs(2)
    write_imagej(tmp_path / "a.tif", np.moveaxis(volume, 3, 1), "ZCYX")
    expected = labels_of(volume, channel_axis=-1, spacing=STEPS, alpha=False)
    assert np.array_equal(labels_of(tmp_path / "a.tif"), expected)
    named = xarray.DataArray(np.moveaxis(volume, 3, 0), dims=tuple("czyx"))
    assert np.array_equal(labels_of(named, spacing=STEPS), expected)


def test_pages_that_nothing_declares_a_volume_need_a_word(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        for plane in blobs():
            writer.write(plane)
    with pytest.raises(ht.ImageError, match=r"6 pages.*channel_axis=None"):
        ht.segment(tmp_path / "a.tif")
    assert ht.segment(tmp_path / "a.tif", channel_axis=None).shape == (6, 20, 24)
    assert ht.segment(tmp_path / "a.tif", channel_axis=0).shape == (20, 24)


READERS = {
    "tif": tifffile.imread,
    "npy": np.load,
    "nii.gz": lambda path: np.asarray(nibabel.load(path).dataobj),
    "zarr": lambda path: zarr.open(path)[...],
}


@pytest.mark.parametrize("bands", [(), (2,)])
@pytest.mark.parametrize("suffix", READERS)
def test_results_are_read_by_others_and_keep_their_spacing(tmp_path, suffix, bands):
    regions = ht.segment(blobs(*bands), spacing=STEPS).cut(7)
    labels, means = tmp_path / f"labels.{suffix}", tmp_path / f"means.{suffix}"
    for _ in range(2):
        regions.save_labels(labels)
    regions.save(means)
    assert np.array_equal(READERS[suffix](labels), regions.labels)
    again = ht.segment(means, spacing=STEPS if suffix == "npy" else None).cut(7)
    assert again.tags.spacing.steps == pytest.approx(STEPS)
    assert again.sigma == 0
    assert len(list(tmp_path.iterdir())) == 2


def test_a_scan_keeps_its_affine_through_a_saved_hierarchy(tmp_path):
    scan = nibabel.Nifti1Image(blobs(), AFFINE)
    scan.set_qform(AFFINE, "scanner")
    scan.header.set_xyzt_units("mm")
    tree = ht.segment(scan, mask=blobs() > 500, connectivity=18, band_weights=[2])
    tree.save(tmp_path / "tree.npz")
    regions = ht.Hierarchy.load(tmp_path / "tree.npz").cut(20, refine=True)
    assert np.array_equal(regions.labels, tree.cut(20, refine=True).labels)
    regions.save_labels(tmp_path / "labels.nii.gz")
    saved = nibabel.load(tmp_path / "labels.nii.gz")
    assert np.allclose([saved.get_sform(), saved.get_qform()], AFFINE, atol=1e-6)
    assert (saved.header["qform_code"], saved.header.get_xyzt_units()[0]) == (1, "mm")
    centre = nibabel.affines.apply_affine(AFFINE, np.argwhere(regions.labels == 1).mean(axis=0))
    assert np.allclose([regions.table()[f"centroid_{axis}"][0] for axis in "xyz"], centre)
    with pytest.warns(UserWarning, match="affine"):
        regions.save(tmp_path / "means.tif")
    with pytest.raises(ValueError, match="another affine"):
        ht.segment(scan, mask=nibabel.Nifti1Image(blobs(), np.eye(4)))


@pytest.mark.parametrize("name", ["imagej.tif", "one-header.tif", "a.ome.tif", "a.nii", "a.nii.gz"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    WRITERS[name](tmp_path / name, blobs())
    data = (tmp_path / name).read_bytes()
    with pytest.raises(ht.ImageError):
        ht.segment(io.BytesIO(data[: len(data) // 2]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"spacing": (0, 1, 1)}, "positive"),
        ({"spacing": (1, np.nan, 1)}, "positive"),
        ({"spacing": (1, 1), "channel_axis": None}, "3 numbers"),
        ({"connectivity": 8, "channel_axis": None}, "6, 18, 26"),
        ({"mask": np.ones((20, 24)), "channel_axis": None}, "the mask has shape"),
        ({}, "channel_axis=None"),
    ],
)
def test_bad_options_for_a_volume(options, message):
    with pytest.raises(ValueError, match=message):
        ht.segment(blobs(), **options)


def test_a_folder_that_is_no_zarr_array_is_never_replaced(tmp_path):
    write_ome_zarr(tmp_path / "a.zarr", blobs())
    with pytest.raises(FileExistsError, match="no Zarr array"):
        ht.segment(blobs(), spacing=STEPS).cut(2).save(tmp_path / "a.zarr")


def test_the_commands_take_volumes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_nifti("scan.nii.gz", blobs())
    np.save("mask.npy", blobs() > 500)
    assert main(["segment", "scan.nii.gz", "-n", "9"]) == 0
    assert np.allclose(nibabel.load("scan-9-regions.nii.gz").affine, AFFINE)

    np.save("a.npy", blobs())
    command = ["segment", "a.npy", "--spacing", "2,.5,.25", "--smoothness", "1", "-n", "12"]
    command += ["--mask", "mask.npy", "--labels", "a.zarr"]
    assert main([*command, "--adjacency", "edges.csv"]) == 0
    expected = labels_of(blobs(), spacing=STEPS, mask=blobs() > 500)
    assert np.array_equal(zarr.open("a.zarr")[...], expected)
    assert (tmp_path / "edges.csv").read_text().startswith("source,target,length,contrast\n")
    assert main(command) != 0
    assert main([*command, "--force"]) == 0

    capsys.readouterr()
    assert main(["cluster", "a.zarr", "-n", "3", "--refine", "--labels", "c.tif", "--json"]) == 0
    assert "thresholds" in json.dumps(json.loads(capsys.readouterr().out))
    assert main(["segment", "scan.nii.gz", "--labels", "labels.png"]) != 0
    assert capsys.readouterr().err.count("PNG cannot hold a volume") == 1


def stack_with_a_lost_strip():
    layout = {"ome": True, "metadata": {"axes": "ZYX"}, "rowsperstrip": 10}
    tifffile.imwrite(file := io.BytesIO(), blobs(), **layout)
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        tiff.pages[0].tags["StripOffsets"].overwrite(tiff.pages[0].dataoffsets[:1])
    return file.getvalue()


def ome_with_a_letter_for_a_size():
    tifffile.imwrite(file := io.BytesIO(), blobs(), ome=True, metadata={"axes": "ZYX"})
    return file.getvalue().replace(b'SizeZ="6"', b'SizeZ="x"')


def nifti_with(place, value):
    data = nibabel.Nifti1Image(blobs(), AFFINE).to_bytes()
    return data[:place] + value.tobytes() + data[place + value.nbytes :]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (stack_with_a_lost_strip, "damaged or cut short TIFF"),
        # From 2027 on, tifffile takes such a file for plain pages.
        (ome_with_a_letter_for_a_size, "damaged or cut short TIFF|has 6 pages: choose one"),
        (lambda: nifti_with(108, np.float32("nan")), "damaged or cut short NIFTI"),
        (lambda: nifti_with(42, np.int16([-900, -900])), "has no pixels"),
    ],
)
def test_a_damaged_volume_is_called_so(make, message):
    with pytest.raises(ht.ImageError, match=message):
        ht.segment(io.BytesIO(make()))
