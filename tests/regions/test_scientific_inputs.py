"""Axes, alpha and no-data are read as they were meant, and metadata reaches every output."""

import io

import numpy as np
import pytest
import rasterio
import tifffile
import xarray
from samples import noise

import huetree as ht
from huetree.cli import main
from huetree.formats.picture import Picture, Tags

PLACE = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 41e5)}
BANDS = np.moveaxis(noise(32, 48, 3), 2, 0) | 1
VALID = np.arange(48) >= np.full((32, 1), 16)


def write_map(path, bands, *, mask=None, colors=None, window=None, **options):
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype=bands.dtype, **PLACE | options
    ) as file:
        file.write(bands[:, :, 16:] if window else bands, window=window)
        if mask is not None:
            file.write_mask(mask)
        if colors:
            file.write_colormap(1, colors)
    return path


def with_gaps(fill, dtype, count=3):
    return np.where(VALID, BANDS[:count].astype(dtype), np.dtype(dtype).type(fill))


def with_alpha(dtype, opaque, count):
    return np.concatenate([np.resize(BANDS, (count, 32, 48)), [VALID * opaque]]).astype(dtype)


LEAST = float(np.finfo("f4").min)
TILES = {"tiled": True, "blockxsize": 16, "blockysize": 16}
SPARSE = {"window": ((0, 32), (16, 48)), "sparse_ok": True, **TILES}
GREYS = {index: (index, index, index, 255) for index in range(256)}
MAPS = {
    "zero": (with_gaps(0, "u1"), {"nodata": 0}),
    "254": (with_gaps(254, "u1"), {"nodata": 254}),
    "mask": (BANDS, {"mask": VALID}),
    "alpha": (with_alpha("u1", 255, 3), {"photometric": "rgb", "alpha": "yes"}),
    "palette": (with_gaps(0, "u1", 1), {"nodata": 0, "colors": GREYS}),
    "signed": (with_gaps(-9999, "i2"), {"nodata": -9999}),
    "nan": (with_gaps(np.nan, "f4"), {"nodata": np.nan}),
    "sparse": (BANDS[:1].astype("f4"), {"nodata": LEAST, **SPARSE}),
    "deep alpha": (with_alpha("u2", 65535, 1), {"alpha": "yes"}),
}
IN_COLOR = list(MAPS)[:5]


def check_map(path):
    """Check the place and the gaps of a file as GDAL sees them, and return its no-data value."""
    with rasterio.open(path) as file:
        assert (file.crs, file.transform) == (PLACE["crs"], PLACE["transform"])
        assert np.array_equal(file.dataset_mask() > 0, VALID)
        return file.nodata


@pytest.mark.parametrize("as_dataset", [False, True])
@pytest.mark.parametrize("kind", MAPS)
def test_no_data_and_place_reach_every_output_of_regions(tmp_path, kind, as_dataset):
    path = write_map(tmp_path / "in.tif", MAPS[kind][0], **MAPS[kind][1])
    no_data = check_map(path)
    with rasterio.open(path) as dataset:
        ht.segment(dataset if as_dataset else path).save(tmp_path / "tree.npz")
    regions = ht.Hierarchy.load(tmp_path / "tree.npz").cut(5)
    assert np.array_equal(regions.labels > 0, VALID)
    assert regions.format == "tiff"
    regions.save(tmp_path / "means.tif")
    regions.save_labels(tmp_path / "labels.tif")
    regions.save_overlay(tmp_path / "overlay.tif")
    np.testing.assert_equal(check_map(tmp_path / "means.tif"), no_data)
    assert check_map(tmp_path / "labels.tif") == 0
    check_map(tmp_path / "overlay.tif")


@pytest.mark.parametrize("job", [ht.quantize, ht.poster])
@pytest.mark.parametrize("colors", [6, 300])
@pytest.mark.parametrize("kind", IN_COLOR)
def test_no_data_and_place_reach_a_palette_picture(tmp_path, job, colors, kind):
    path = write_map(tmp_path / "in.tif", MAPS[kind][0], **MAPS[kind][1])
    result = job(path, colors)
    result.save(tmp_path / "out.tif")
    no_data = check_map(tmp_path / "out.tif")
    assert no_data == MAPS[kind][1].get("nodata", no_data)
    assert np.array_equal(ht.read(tmp_path / "out.tif")[VALID, :3], result.to_array()[VALID, :3])


def test_a_mean_that_equals_the_no_data_value_is_still_data(tmp_path):
    path = write_map(
        tmp_path / "in.tif", np.where(VALID, np.int16([[[-1], [1]] * 16]), 0), nodata=0
    )
    ht.segment(path).cut(1).save(tmp_path / "out.tif")
    assert check_map(tmp_path / "out.tif") == 0
    assert np.array_equal(ht.load(tmp_path / "out.tif").mask, VALID)


@pytest.mark.parametrize(("fill", "is_data"), [(0, True), (-9999, False)])
def test_a_fill_value_in_one_band_spoils_a_pixel_unless_it_is_zero(tmp_path, fill, is_data):
    bands = BANDS.astype("i2")
    bands[1, 5, 5] = fill
    labels = ht.segment(write_map(tmp_path / "in.tif", bands, nodata=fill)).cut(3).labels
    assert labels.all() == is_data


def test_the_scales_and_names_of_bands_stay_with_their_values(tmp_path):
    with rasterio.open(write_map(tmp_path / "in.tif", BANDS), "r+") as file:
        file.scales, file.descriptions = (0.5, 2, 3), ("a<b", "c", "d")
    regions = ht.segment(tmp_path / "in.tif").cut(3)
    regions.save(tmp_path / "means.tif")
    regions.save_labels(tmp_path / "labels.tif")
    with rasterio.open(tmp_path / "means.tif") as means:
        assert (means.scales, means.descriptions) == ((0.5, 2, 3), ("a<b", "c", "d"))
    with rasterio.open(tmp_path / "labels.tif") as labels:
        assert labels.scales == (1,)


@pytest.mark.parametrize("job", [ht.segment, ht.cluster])
def test_infrared_is_data_though_placed_or_marked_as_alpha(tmp_path, job):
    bands = np.concatenate([BANDS, [VALID * (BANDS[0] // 2 + 1)]])
    path = write_map(tmp_path / "in.tif", bands, photometric="rgb", alpha="yes")
    for image in (path, np.moveaxis(bands, 0, 2)):
        regions = job(image).cut(4)
        assert regions.labels.all()
        assert regions.overlay().shape == (32, 48, 3)
        regions.save(tmp_path / "out.tif")
        assert ht.load(tmp_path / "out.tif").alpha_band is None
        assert np.array_equal(job(image, alpha=True).cut(4).labels > 0, VALID)
    assert job(np.moveaxis(with_alpha("u1", 255, 3), 0, 2), alpha=False).cut(4).labels.all()


def test_alpha_masks_any_number_of_bands():
    file = io.BytesIO()
    extras = ["unspecified"] * 5 + ["unassalpha"]
    bands = with_alpha("i2", 32767, 6)
    tifffile.imwrite(file, bands, photometric="minisblack", planarconfig=2, extrasamples=extras)
    regions = ht.segment(io.BytesIO(file.getvalue())).cut(4)
    assert regions.sigma == ht.segment(bands[:6], mask=VALID, channel_axis=0).cut(4).sigma


@pytest.mark.parametrize("shape", [(3, 32, 64), (1, 20, 20), (20, 20, 17), (8, 20, 8)])
def test_an_array_that_leaves_doubt_asks_for_its_axis(shape):
    with pytest.raises(ValueError, match="channel_axis"):
        ht.segment(noise(*shape))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_bands_may_lie_on_any_axis(axis):
    expected = ht.segment(np.moveaxis(BANDS, 0, 2), mask=VALID).cut(7)
    array = np.moveaxis(with_gaps(0, "u1"), 0, axis)
    dims = np.insert(np.array(["y", "x"], object), axis % 3, "band").tolist()
    labelled = xarray.DataArray(array, dims=dims, attrs={"_FillValue": 0})
    for tree in (ht.segment(np.ma.masked_equal(array, 0), channel_axis=axis), ht.segment(labelled)):
        regions = tree.cut(7)
        assert np.array_equal(regions.labels, expected.labels)
        assert regions.to_array().shape == array.shape
        assert ht.metrics.sigma(array, regions) == pytest.approx(regions.sigma, 0.01)


@pytest.mark.parametrize("kind", [{"imagej": True}, {"ome": True}, {}])
def test_channels_that_a_microscope_saves_as_pages_are_bands(tmp_path, kind):
    path, options = tmp_path / "in.tif", {"photometric": "minisblack", **kind}
    tifffile.imwrite(path, BANDS[:2], metadata={"axes": "CYX"}, **options)
    assert np.array_equal(ht.read(path), np.moveaxis(BANDS[:2], 0, 2))
    assert np.array_equal(ht.read(path, page=1), BANDS[1])
    assert ht.load(path).alpha_band is None
    for axes, stack in (("ZYX", BANDS), ("ZCYX", np.stack([BANDS, BANDS]))):
        tifffile.imwrite(path, stack, metadata={"axes": axes}, **options)
        with pytest.raises(ht.ImageError, match="pages"):
            ht.read(path)
        assert len(ht.segment(path).shape) == 3


def test_a_stack_with_one_header_is_not_taken_for_its_first_slice(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", BANDS, imagej=True, truncate=True)
    with pytest.raises(ht.ImageError, match="a volume"):
        ht.read(tmp_path / "in.tif")
    assert ht.segment(tmp_path / "in.tif").cut(2).to_array().shape == BANDS.shape


def test_a_map_does_not_lose_its_place_in_silence(tmp_path):
    path = write_map(tmp_path / "in.tif", BANDS)
    for result in (ht.segment(path).cut(3), ht.quantize(path, 3)):
        with pytest.warns(UserWarning, match="georeferencing: use TIFF"):
            result.save(tmp_path / "out.png")


def test_an_xarray_keeps_its_place(tmp_path):
    reference = xarray.DataArray(0, attrs={"crs_wkt": rasterio.CRS.from_epsg(32633).to_wkt()})
    centres = {"y": 41e5 - 5 - 10 * np.arange(32), "x": 5e5 + 5 + 10 * np.arange(48)}
    array = xarray.DataArray(
        with_gaps(np.nan, "f4"), centres | {"spatial_ref": reference}, ("time", "y", "x")
    )
    ht.cluster(array).cut(3).save_labels(tmp_path / "labels.tif")
    assert check_map(tmp_path / "labels.tif") == 0
    assert ht.segment(array.rename(time="z")).shape == array.shape


@pytest.mark.parametrize("command", ["segment", "cluster"])
def test_the_commands_take_the_axis_and_alpha(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    np.save("in.npy", with_alpha("u1", 255, 3))
    line = f"{command} in.npy -n 5 --force --labels labels.png"
    assert main(line.split()) != 0
    assert "which axis holds its bands" in capsys.readouterr().err
    assert main(f"{line} --channel-axis -3".split()) == 0
    assert np.array_equal(ht.read("labels.png") > 0, VALID)
    assert main(f"{line} --channel-axis 0 --no-alpha".split()) == 0
    assert ht.read("labels.png").all()


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_a_microscope_s_spacing_is_kept(tmp_path, kind):
    options = {"ome": True, "metadata": {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5}}
    if kind == "imagej":
        options = {"resolution": (4, 2), "resolutionunit": "none", "metadata": None}
        options["description"] = "ImageJ=1.54f\nunit=\\u00B5m\n"
    tifffile.imwrite(tmp_path / "in.tif", BANDS[0], **options)
    ht.segment(tmp_path / "in.tif").cut(3).save_labels(tmp_path / "labels.tif")
    assert ht.load(tmp_path / "labels.tif").tags.spacing == ((0.5, 0.25), "µm")
    assert tifffile.imread(tmp_path / "labels.tif").shape == (32, 48)


@pytest.mark.parametrize("format", ["tiff", "webp", "png", "gif"])
def test_rights_are_kept(format):
    file, tags = io.BytesIO(), Tags(copyright="© 2020 " + "Å" * 200, artist="Ørn")
    ht.quantize(Picture(BANDS[0], tags), 4).save(file, format)
    assert ht.load(io.BytesIO(file.getvalue())).tags == tags


@pytest.mark.parametrize("white", [1023, 4095])
@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 3)])
def test_ten_and_twelve_bits_are_saved_as_they_are(tmp_path, white, shape):
    pixels = np.linspace(0, white, np.prod(shape)).astype(np.uint16).reshape(shape)
    regions = ht.segment(Picture(pixels, Tags(geo=((33550, (1, 1, 0)),)), white)).cut(6)
    regions.save(tmp_path / "out", regions.format)
    back = ht.load(tmp_path / "out")
    assert (back.white, back.pixels.tolist()) == (white, pixels.tolist())


def test_a_hierarchy_shows_as_a_picture():
    tree = ht.segment(BANDS[0])
    assert tree._repr_png_() == tree.cut(100)._repr_png_()
    assert ht.segment([[np.nan]])._repr_png_() is None


@pytest.mark.parametrize(
    ("bands", "options"),
    [
        (with_gaps(np.nan, "f4", 1), {"compress": "lerc", **TILES}),
        (with_gaps(np.nan, "f4"), {"compress": "lerc_deflate"}),
        (BANDS, {"compress": "jpeg", "interleave": "band"}),
        (BANDS, {"compress": "jpeg", "photometric": "minisblack"}),
        (BANDS[:1], {"colors": {index: (index, 9, 200, 255) for index in range(256)}}),
    ],
)
def test_a_map_is_read_as_gdal_reads_it(tmp_path, bands, options):
    with rasterio.open(path := write_map(tmp_path / "in.tif", bands, **options)) as dataset:
        np.testing.assert_allclose(ht.read(path), ht.read(dataset), atol=1)


@pytest.mark.parametrize("kind", ["rasterio", "xarray"])
def test_an_open_map_keeps_the_names_and_scales_of_its_bands(tmp_path, kind):
    import rioxarray

    notes = {"scales": (0.5,) * 3, "offsets": (-2,) * 3, "descriptions": ("a<b", "grün", "R&D")}
    with rasterio.open(path := write_map(tmp_path / "in.tif", BANDS), "r+") as dataset:
        for name, values in notes.items():
            setattr(dataset, name, values)
    with (rasterio.open if kind == "rasterio" else rioxarray.open_rasterio)(path) as source:
        ht.segment(source).cut(3).save(tmp_path / "out.tif")
    with rasterio.open(tmp_path / "out.tif") as result:
        assert {name: getattr(result, name) for name in notes} == notes


def test_the_channels_of_a_microscope_are_written_as_the_pages_that_imagej_takes(tmp_path):
    options = {"imagej": True, "resolution": (4, 4), "metadata": {"axes": "CYX", "unit": "um"}}
    tifffile.imwrite(tmp_path / "in.tif", BANDS[:2], **options)
    (regions := ht.segment(tmp_path / "in.tif").cut(3)).save(tmp_path / "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert [page.shape for page in file.pages] == [(32, 48)] * 2
    assert np.array_equal(ht.read(tmp_path / "out.tif"), regions.to_array())
