import dask.array as da
import numpy as np
import pytest
from cluster import local_cluster, one_worker_killed
from pictures import light, noise, photo, soft_disc, squared_error

import huetree as ht

INKS = ["#000000", "#ffffff", "#00a040", "#2030c0", "#d02020", "#f0e020"]


@pytest.mark.parametrize("dither", [0, "ordered"])
@pytest.mark.parametrize("pixels", [photo(), photo()[..., 0], photo() / 255, soft_disc()])
def test_remap_in_chunks_equals_remap_in_memory(pixels, dither):
    lazy = ht.remap(da.from_array(pixels, chunks=(37, 21, 2)[: pixels.ndim]), INKS, dither=dither)
    whole = ht.remap(pixels, INKS, dither=dither)
    assert isinstance(lazy.indices, da.Array)
    assert lazy.palette == whole.palette
    assert np.array_equal(lazy.indices.compute(), whole.indices)
    assert np.array_equal(lazy.to_array().compute(), whole.to_array())


def test_remap_reads_nothing_until_asked():
    def fail(chunk):
        raise AssertionError("read")

    image = da.zeros((64, 64, 4), dtype=np.uint8, chunks=32).map_blocks(
        fail, meta=np.empty((0, 0, 0), np.uint8)
    )
    assert ht.remap(image, INKS).indices.shape == (64, 64)


@pytest.mark.parametrize("chunks", [100, 25, (300, 3)])
def test_diffusion_keeps_brightness_across_the_edges_of_chunks(chunks):
    white = ht.remap(
        da.full((300, 300), 128, dtype=np.uint8, chunks=chunks), INKS[:2]
    ).indices.compute()
    for strip in (white, white[98:102], white[:, 198:202]):
        assert strip.mean() == pytest.approx(light(128), abs=0.02)


def test_the_chunks_histograms_add_up(tmp_path):
    da.from_array(photo(1), chunks=(100, 100, 3)).to_zarr(tmp_path / "slide.zarr")
    slide = da.from_zarr(tmp_path / "slide.zarr")
    assert ht.fit_palette(slide, 32, method="octree") == ht.fit_palette(
        photo(1), 32, method="octree"
    )
    palettes = (ht.fit_palette(image, 32, space="rgb") for image in (slide, photo(1)))
    parts, whole = (
        squared_error(photo(1), ht.remap(photo(1), each, space="rgb", dither=0))
        for each in palettes
    )
    assert parts < 1.03 * whole


def test_weights_go_with_their_chunks():
    weights = noise((128, 128))
    lazy = ht.fit_palette(
        da.from_array(photo(), 50), 8, method="median-cut", weights=da.from_array(weights, 33)
    )
    assert lazy == ht.fit_palette(photo(), 8, method="median-cut", weights=weights)


def test_other_jobs_refuse_what_outgrows_memory():
    with pytest.raises(ValueError, match="fit_palette and remap"):
        ht.quantize(da.zeros((50_000, 50_000, 3), dtype=np.uint8))
    with pytest.raises(ValueError, match="bands"):
        ht.remap(da.zeros((9, 9, 7), dtype=np.uint8), INKS)


def test_a_cluster_that_loses_a_worker_gives_the_local_result():
    image = da.tile(da.from_array(photo(1), chunks=-1), (6, 6, 1))
    palette = ht.fit_palette(image, 16)
    indices = ht.remap(image, palette, dither="ordered").indices
    expected = indices.compute()
    with local_cluster() as client:
        with one_worker_killed(client):
            assert ht.fit_palette(image, 16) == palette
        assert np.array_equal(indices.compute(), expected)
