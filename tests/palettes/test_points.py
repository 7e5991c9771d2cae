import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import in_space, noise, over, squared_distances

from huetree.core.color import SPACES
from huetree.palettes.points import colors_at, nearest, place

OPAQUE = noise((3000, 4)) | np.array([0, 0, 0, 255], np.uint8)


@pytest.mark.parametrize("space", SPACES)
def test_points_are_the_colours_in_their_space(space):
    assert np.allclose(place(OPAQUE, space)[:, :3], in_space(OPAQUE[:, :3], space), atol=0.03)


@pytest.mark.parametrize("space", SPACES)
def test_colours_come_back_from_their_points(space):
    colors = noise((3000, 4)) | np.array([0, 0, 0, 16], np.uint8)
    assert np.array_equal(colors_at(place(colors, space), space), colors)


def test_distance_is_the_mean_error_over_black_and_white():
    one, other = noise((2, 500, 4))
    errors = [
        ((over(one[None], grey) - over(other[None], grey))[0] ** 2).sum(axis=1) for grey in (0, 255)
    ]
    distances = ((place(one, "rgb") - place(other, "rgb")) ** 2).sum(axis=1)
    assert np.allclose(distances, np.mean(errors, axis=0), rtol=1e-4)


@given(st.integers(1, 700), st.sampled_from([3, 20, 256]), st.booleans(), st.integers(0, 99))
def test_the_search_agrees_with_trying_all_entries(count, spread, manhattan, seed):
    entries = place(
        noise((count, 4), seed) % np.uint8(spread - 1) | np.uint8([0, 0, 0, 255]), "rgb"
    )
    points = np.concatenate([place(OPAQUE[:600], "rgb"), entries[::-1] + np.float32([1, 0, 1, 0])])
    apart = np.abs(points[:, None] - entries)
    distances = (apart if manhattan else apart**2).sum(axis=2)
    assert np.array_equal(nearest(points, entries, manhattan=manhattan), distances.argmin(axis=1))


def test_soft_points_take_any_entry_and_opaque_points_an_opaque_one():
    entries = place(
        np.concatenate([noise((200, 4), 1) | np.uint8([0, 0, 0, 1]), OPAQUE[:20]]), "oklab"
    )
    points = place(np.concatenate([noise((20_000, 4), 2), OPAQUE]), "oklab")
    distances = squared_distances(points, entries)
    distances[np.ix_(points[:, 3] == 0, entries[:, 3] > 0)] = np.inf
    found = distances[np.arange(len(points)), nearest(points, entries)]
    assert (found <= distances.min(axis=1) * (1 + 2e-5)).all()
