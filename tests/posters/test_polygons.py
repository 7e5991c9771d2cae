import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from huetree.vector.polygons import pixel_polygons
from huetree.vector.topology import find_topology

label_images = st.builds(
    lambda shape, kinds, seed: np.random.default_rng(seed).integers(0, kinds, shape, np.int32),
    array_shapes(min_dims=2, max_dims=2, max_side=14),
    st.integers(1, 4),
    st.integers(0, 9999),
) | arrays(np.int32, (7, 8), elements=st.integers(0, 2))


@given(label_images)
def test_polygons_are_valid_and_are_the_union_of_their_pixels(labels):
    vertices, *offsets, found = pixel_polygons(labels)
    assert found.tolist() == sorted(set(labels.flat) - {0})
    if not len(found):
        return
    shapes = shapely.from_ragged_array(
        shapely.GeometryType.MULTIPOLYGON, vertices.astype(float), offsets
    )
    assert shapely.is_valid(shapes).all()
    assert shapely.coverage_is_valid(shapes)
    for label, shape in zip(found, shapes, strict=True):
        y, x = np.nonzero(labels == label)
        assert shape.equals(shapely.union_all(shapely.box(x, y, x + 1, y + 1)))
        assert all(part.exterior.is_ccw for part in shape.geoms)
        assert not any(hole.is_ccw for part in shape.geoms for hole in part.interiors)


@given(label_images, st.booleans())
def test_each_crack_is_on_one_arc_and_each_arc_on_the_rings_of_its_sides(labels, diagonal):
    borders, framed = find_topology(labels, diagonal=diagonal), np.pad(labels + 1, 1)
    cracks = sum(np.count_nonzero(np.diff(framed, axis=axis)) for axis in (0, 1))
    assert len(borders.corners) - len(borders.sides) == cracks
    owners = np.repeat(borders.ring_areas, np.diff(borders.ring_starts))
    expected = {arc: right for arc, (right, _) in enumerate(borders.sides)}
    expected |= {~arc: left for arc, (_, left) in enumerate(borders.sides) if left >= 0}
    assert sorted(zip(borders.turns, owners, strict=True)) == sorted(expected.items())


def test_a_diagonal_line_can_be_one_area():
    labels = np.pad(np.eye(6, dtype=np.int32), 1)
    assert find_topology(labels).labels.tolist() == [0] + [1] * 6
    assert find_topology(labels, diagonal=True).labels.tolist() == [0, 1]
