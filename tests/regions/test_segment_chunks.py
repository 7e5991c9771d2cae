"""`segment` on Dask arrays and Zarr stores. Blocks are made small, so that images can be too."""

import io
import pickle
from dataclasses import replace

import dask
import dask.array as da
import numpy as np
import pytest
import rasterio
import rioxarray
import zarr
from cluster import local_cluster, one_worker_killed
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pictures import photo
from PIL import Image
from scipy import ndimage
from skimage.measure import label

import huetree as ht
from huetree.cli import main
from huetree.formats.volumes import lazy
from huetree.jobs.chunked import regions as chunks
from huetree.regions.chunked import remains
from huetree.regions.merging.graph import Criterion
from huetree.regions.merging.grid import Grid
from huetree.reports.explorer import explorer_page

SIDE = 64


@pytest.fixture(autouse=True, scope="module")
def small_blocks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lazy, "BLOCK_PIXELS", SIDE**2)
        with dask.config.set(scheduler="sync"):
            yield


def clouds(shape=(150, 200, 3), seed=0):
    noise = np.random.default_rng(seed).normal(size=shape)
    smooth = ndimage.gaussian_filter(noise, (3, 3, 0)[: len(shape)])
    return (128 + 30 * smooth / smooth.std()).clip(1, 255).astype(np.uint8)


def measured_sigma(pixels, labels):
    values, labels = pixels.reshape(labels.size, -1)[labels.ravel() > 0], labels[labels > 0]
    means = [np.bincount(labels, band)[1:] / np.bincount(labels)[1:] for band in values.T]
    return np.sqrt(np.mean((values - np.transpose(means)[labels - 1]) ** 2))


def assert_sound(regions, pixels, mask, axes_of_a_step=1):
    """Connected regions that fill the mask, with the count and the error that they claim."""
    labels = regions.labels.compute()
    assert np.array_equal(labels > 0, mask)
    assert label(labels, connectivity=axes_of_a_step).max() == labels.max() == regions.count
    assert regions.sigma == pytest.approx(measured_sigma(pixels, labels), rel=1e-4, abs=1e-3)


@pytest.mark.filterwarnings("ignore:giving")
@settings(max_examples=20)
@given(st.data())
def test_regions_are_whole_across_blocks(data):
    shape = data.draw(st.sampled_from([(7, 9), (1, 20), (20, 1), (4, 5, 3)]))
    pixels = data.draw(arrays(np.uint8, shape, elements=st.integers(0, 3), fill=st.nothing()))
    axes, mask = data.draw(st.integers(1, len(shape))), pixels > 0
    mask.flat[0] = True
    options = {"channel_axis": None, "smoothness": data.draw(st.sampled_from([0, 1]))}
    options["connectivity"] = {2: (4, 8), 3: (6, 18, 26)}[len(shape)][axes - 1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lazy, "BLOCK_PIXELS", 16)
        tree = ht.segment(da.from_array(pixels), mask=mask, **options)
        assert_sound(tree.cut(data.draw(st.integers(1, 12))), pixels, mask, axes)
    whole = ht.segment(pixels, mask=mask, **options)
    assert (tree.min_count, tree.max_count) == (whole.min_count, whole.max_count)


def with_alpha(pixels):
    alpha = np.full(pixels.shape[:2], 255, np.uint8)
    alpha[:70, :70], alpha[100:, 150:] = 0, 90
    return np.dstack([pixels, alpha])


def with_nan(pixels):
    values = pixels / np.float32(255)
    values[:80, 60:140, 1] = np.nan
    return values


def with_outlier(pixels):
    values = pixels.astype(np.float32)
    values[100, 100] = -1e9
    return values


CASES = {
    "plain": (clouds(), {}),
    "grey": (clouds()[..., 0], {}),
    "foreign bytes": (clouds().astype(">i2"), {}),
    "bands first": (np.moveaxis(clouds(), 2, 0), {"channel_axis": 0}),
    "corners": (clouds(), {"connectivity": 8}),
    "smooth": (clouds(), {"smoothness": 1, "spacing": (2, 0.5)}),
    "lab": (clouds(), {"space": "lab"}),
    "alpha": (with_alpha(clouds()), {}),
    "alpha in oklab": (with_alpha(clouds()), {"space": "oklab"}),
    "opaque": (np.dstack([clouds(), np.full((150, 200), 255, np.uint8)]), {}),
    "nan": (with_nan(clouds()), {}),
    "outlier": (with_outlier(clouds()), {"smoothness": 1}),
    "masked array": (np.ma.masked_greater(clouds(), 215), {}),
    "mask": (clouds(), {"mask": np.tri(150, 200)}),
    "weights": (clouds() / 255, {"band_weights": (1, 5, 0)}),
    "standardized": (clouds() * np.array([1, 100, 1e4]), {"band_weights": "standardize"}),
    "volume": (clouds((30, 40, 24)), {"channel_axis": None, "spacing": (3, 1, 1), "smoothness": 1}),
}


@pytest.mark.parametrize("case", CASES)
def test_blocks_give_what_memory_gives(case):
    pixels, options = CASES[case]
    tree = ht.segment(da.from_array(pixels, 50, asarray=False), **options)
    whole, regions = ht.segment(pixels, **options), tree.cut(300)
    assert isinstance(tree, ht.Hierarchy) and isinstance(regions, ht.Regions)
    assert 0.95 < regions.sigma / whole.sigma(300) < 1.03
    assert regions.labels.chunksize == tuple(min(50, size) for size in whole.shape)

    loaded = regions.compute()
    assert np.array_equal(regions.labels.compute(), loaded.labels)
    assert np.array_equal(loaded.labels > 0, whole.cut(300).labels > 0)
    assert loaded.sigma == pytest.approx(regions.sigma)
    np.testing.assert_allclose(regions.to_array().compute(), loaded.to_array(), rtol=1e-6)
    table, expected = regions.table(), loaded.table()
    assert list(table) == list(expected)
    for name, column in expected.items():
        np.testing.assert_allclose(table[name], column, rtol=1e-5, atol=1e-6, err_msg=name)

    tree.save(file := io.BytesIO())
    assert np.array_equal(
        ht.Hierarchy.load(io.BytesIO(file.getvalue())).cut(300).labels, loaded.labels
    )


def test_an_image_of_one_block_has_the_whole_tree():
    pixels = photo()[:SIDE, :SIDE]
    tree, whole = ht.segment(da.from_array(pixels, 20)), ht.segment(pixels)
    assert tree.max_count == whole.max_count
    for options in ({}, {"refine": True}, {"min_area": 5}):
        regions, expected = tree.cut(30, **options), whole.cut(30, **options)
        assert np.array_equal(regions.labels.compute(), expected.labels)
        assert np.array_equal(regions.to_array().compute(), expected.to_array())
        assert np.array_equal(regions.overlay(), expected.overlay())


def test_chunks_do_not_change_the_result():
    one, other = (ht.segment(da.from_array(clouds(), size)) for size in ((30, 200, 1), 90))
    assert np.array_equal(*da.compute(one.cut(99).labels, other.cut(99).labels))


@pytest.mark.parametrize("smoothness", [0, 1])
def test_borders_do_not_gather_where_blocks_meet(monkeypatch, smoothness):
    monkeypatch.setattr(chunks, "TOP_REGIONS", 1000)
    pixels = clouds((384, 384, 3))
    regions, expected = (
        ht.segment(each, smoothness=smoothness).cut(1000)
        for each in (da.from_array(pixels), pixels)
    )

    labels = regions.labels.compute()
    on_each_line = sum(np.count_nonzero(np.diff(each), axis=0) for each in (labels, labels.T))
    assert on_each_line[SIDE - 1 :: SIDE].mean() < 1.15 * on_each_line.mean()
    assert regions.sigma == pytest.approx(expected.sigma, rel=0.02 if smoothness else 0.01)


def test_only_the_top_of_the_tree_is_kept(monkeypatch):
    monkeypatch.setattr(chunks, "TOP_REGIONS", 500)
    tree = ht.segment(da.from_array(clouds()))
    for asked in ({"count": 501}, {"max_sigma": 0.1}, {"max_cost": 1}):
        with pytest.warns(UserWarning, match="keeps only the top") as caught:
            finest = tree.cut(**asked)
        assert caught[0].filename == __file__
    assert finest.count == tree.max_count == 500
    assert_sound(finest, clouds(), np.ones(tree.shape, bool))
    assert tree.cut(max_sigma=tree.sigma(40)).count == 40
    coarser = tree.coarsen(finest.labels, 500, to=40)
    assert np.array_equal(coarser.compute(), tree.cut(40).labels.compute())
    assert tree.linkage(40).shape == (39, 4)


def test_specks_do_not_wait_for_a_background_that_reaches_the_rim():
    random, box = np.random.default_rng(0), (slice(1024, 2048),) * 2
    values = (random.random((1024, 1024, 1)) < 0.1) * random.random((1024, 1024, 1))
    rules = remains.Rules((4096, 4096), 1000, Grid(2, 4), Criterion(1), 0, 1, 0)
    left, _ = remains.merge_block(values, np.ones((1024, 1024), bool), box, rules)
    assert len(left.graph.nodes) < np.count_nonzero(values) / 2


def test_a_cut_reads_only_the_blocks_that_are_asked_for():
    read, pixels = [], clouds()

    def noting(chunk):
        read.append(chunk.shape)
        return chunk

    image = da.from_array(pixels, SIDE).map_blocks(noting, meta=pixels[:0, :0, :0])
    tree = ht.segment(image)
    read.clear()
    labels = tree.cut(50).labels
    assert "50" in repr(tree.cut(50)) and tree._repr_png_() is None
    assert not read
    labels[:10, :10].compute()
    assert read == [(SIDE, SIDE, 3)]


def test_a_changed_image_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "TOP_REGIONS", 500)
    store = zarr.create_array(tmp_path / "in.zarr", data=clouds())
    regions = ht.segment(store).cut(9)
    store[:] = 0
    with pytest.raises(ValueError, match="has changed"):
        regions.labels.compute()


def test_nothing_but_gaps_gives_no_regions():
    tree = ht.segment(da.full((100, 100), np.nan))
    with pytest.warns(UserWarning, match="every pixel is masked"):
        regions = tree.cut(5)
    assert not regions.labels.any().compute()
    assert len(regions.table()["area"]) == 0


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (da.zeros((99, 99)), {"mask": da.ones((99, 98))}, "make them the same"),
        (da.zeros((99, 99)), {"connectivity": 6}, "one of 4, 8"),
        (da.zeros((99, 99, 6)), {"space": "lab"}, "needs grey or RGB"),
        (da.zeros((99, 99)), {"criterion": "objects"}, "not found block by block"),
        (da.zeros((99, 99, 99)), {}, "channel_axis"),
        (da.zeros((99, 0)), {}, "none empty"),
        (da.zeros(99), {}, "2 axes"),
        (da.from_array(np.pad([[np.inf]], 50)), {}, "infinity"),
    ],
)
def test_bad_input_is_refused(image, options, message):
    with pytest.raises(ValueError, match=message):
        ht.segment(image, **options)


def test_a_map_in_chunks_keeps_its_gaps_and_its_place(tmp_path):
    pixels, path = np.moveaxis(clouds(), 2, 0), tmp_path / "map.tif"
    pixels[:, :40] = 0
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 6e6)}
    size = {"height": 150, "width": 200, "count": 3, "dtype": "uint8", "nodata": 0}
    with rasterio.open(path, "w", driver="GTiff", **size, **place) as file:
        file.write(pixels)
    regions = ht.segment(rioxarray.open_rasterio(path, chunks=50)).cut(1)
    assert_sound(regions, np.moveaxis(pixels, 0, 2), pixels[0] > 0)
    assert regions.polygons()[0].bounds == (500_000, 5_995_500, 506_000, 5_998_800)


def test_progress_rises_and_can_cancel():
    shares = []
    ht.segment(da.from_array(clouds()), progress=shares.append)
    assert shares == sorted(shares) and len(shares) > 10 and shares[-1] == 1

    def cancel(share):
        if share > 0.3:
            raise KeyError

    with pytest.raises(KeyError):
        ht.segment(da.from_array(clouds()), progress=cancel)


def test_the_command_goes_from_store_to_store(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    zarr.create_array("in.zarr", data=clouds(), chunks=(32, 50, 3))
    zarr.create_array("mask.zarr", data=np.tri(150, 200))
    command = ["segment", "in.zarr", "--mask", "mask.zarr", "--max-pixels", "9999", "-n", "20"]
    assert main([*command, "--labels", "labels.zarr", "--table", "table.csv"]) == 0
    assert main(command) == 0
    regions = ht.segment("in.zarr", mask=np.tri(150, 200)).cut(20)
    assert np.array_equal(zarr.open("labels.zarr")[...], regions.labels.compute())
    assert np.array_equal(zarr.open("in-20-regions.zarr")[...], regions.to_array().compute())
    regions.save_table(file := io.BytesIO())
    assert (tmp_path / "table.csv").read_bytes() == file.getvalue()
    capsys.readouterr()
    for flags in (["--refine"], ["--labels", "labels.png"], ["--polygons", "out.gpkg"]):
        assert main([*command, *flags]) == 2
        assert capsys.readouterr().err.startswith(f"huetree: {' '.join(flags)} needs the image in")


def test_what_needs_all_pixels_is_refused_beyond_the_limit():
    image = lazy.open_lazy(da.from_array(clouds()), "auto", False)
    tree = ht.segment(replace(image, max_pixels=9999))
    regions = tree.cut(9)
    refused = [regions.overlay, regions.polygons, regions.compute, tree.preview, tree.compute]
    refused += [lambda: tree.save(io.BytesIO()), lambda: tree.cut(9, refine=True)]
    refused += [lambda: regions.save(io.BytesIO()), lambda: regions.ranks]
    for call in refused:
        with pytest.raises(ValueError, match="needs the image in memory"):
            call()


def test_lazy_results_can_be_pickled():
    regions = ht.segment(da.from_array(clouds())).cut(9)
    assert np.array_equal(*da.compute(pickle.loads(pickle.dumps(regions)).labels, regions.labels))


def test_a_cluster_that_loses_a_worker_gives_the_same_regions(tmp_path):
    pixels, path = clouds(), str(tmp_path / "in.png")
    Image.fromarray(pixels).save(path)
    expected, shares = ht.segment(da.from_array(pixels)).cut(70), []
    labels, table = expected.labels.compute(), expected.table()
    with dask.config.set(scheduler=None), local_cluster() as client:
        with one_worker_killed(client):
            regions = ht.segment(da.from_array(pixels, SIDE), progress=shares.append).cut(70)
        regions.save_labels(tmp_path / "call.zarr")
        np.testing.assert_equal(regions.table(), table)
        flags = ["-n", "70", "--scheduler", client.scheduler.address]
        assert main(["segment", path, *flags, "--labels", str(tmp_path / "command.zarr")]) == 0
    assert regions.sigma == expected.sigma and len(shares) > 3
    for name in ("call.zarr", "command.zarr"):
        assert np.array_equal(zarr.open(tmp_path / name)[...], labels)


def test_the_explorer_takes_a_hierarchy_in_chunks():
    tree = ht.segment(da.from_array(clouds((70, 20, 3))))
    assert explorer_page(tree) == explorer_page(tree.compute())
