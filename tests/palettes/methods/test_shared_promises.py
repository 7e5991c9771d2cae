import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import as_rgba, photo, small_images, soft_disc, squared_distances

import huetree as ht
from huetree.palettes.methods import METHODS, Art2, KMeans, Som

PUBLISHED = [name for name in METHODS if name != "auto"]
OWN_ASSIGNMENT = ("optimal-cut", "ward")


@pytest.mark.parametrize("method", PUBLISHED)
@settings(max_examples=20)
@given(small_images(), st.integers(2, 300), st.sampled_from([None, 0.5]))
def test_at_most_the_colours_asked_for_and_alpha_kept(method, pixels, colors, dither):
    result = ht.quantize(pixels, colors, method=method, alpha="binary", dither=dither)
    assert len(result.palette) <= colors
    assert np.array_equal(as_rgba(result)[..., 3], (as_rgba(pixels)[..., 3] >> 7) * 255)


@pytest.mark.parametrize("method", [name for name in PUBLISHED if name not in OWN_ASSIGNMENT])
def test_by_default_each_pixel_takes_the_nearest_entry_in_rgb(method):
    result = ht.quantize(photo(), 24, method=method)
    nearest = squared_distances(photo().reshape(-1, 3), result.palette).argmin(axis=1)
    assert np.array_equal(result.indices.reshape(-1), nearest)


@pytest.mark.parametrize("method", PUBLISHED)
def test_threads_change_nothing(method):
    one, other = (ht.quantize(photo(1), 12, method=method, threads=count) for count in (1, 3))
    assert np.array_equal(one, other)


@pytest.mark.parametrize("method", ["kmeans", "som", KMeans(init="cube")])
def test_the_seed_decides_random_choices(method):
    one, again, other = (
        ht.fit_palette(photo(), 16, method=method, seed=seed) for seed in (1, 1, 2)
    )
    assert one == again != other


@pytest.mark.parametrize("method", [name for name in PUBLISHED if name not in ("art2", "ward")])
def test_two_halves_give_the_palette_of_the_whole(method):
    halves = ht.fit_palette([photo()[:64], photo()[64:]], 16, method=method)
    assert halves == ht.fit_palette(photo(), 16, method=method)


@pytest.mark.parametrize("method", PUBLISHED)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": "soft"}, "binary"),
        ({"locked": ["#000"]}, "locked"),
        ({"effort": "best"}, "effort"),
    ],
)
def test_what_a_method_cannot_take_is_refused(method, options, message):
    with pytest.raises(ValueError, match=message):
        ht.quantize(soft_disc(), 8, method=method, **({"alpha": "binary"} | options))


@pytest.mark.parametrize(
    "call",
    [
        lambda: KMeans(metric="l3"),
        lambda: KMeans(metric="l1", update="exact"),
        lambda: KMeans(init="middle"),
        lambda: KMeans(iterations=-1),
        lambda: Som(rate=2),
        lambda: Art2(-1),
        lambda: ht.quantize(photo(), 1, method=KMeans(init=["#000", "#fff"])),
        lambda: ht.quantize(photo(), method="octree", space="lab"),
        lambda: ht.quantize(photo(), method="art2", weights=np.ones((128, 128))),
        lambda: ht.fit_palette([photo(), photo()], method="art2"),
    ],
)
def test_a_bad_option_is_refused(call):
    with pytest.raises(ValueError, match=r"must|use|raise|drop"):
        call()
