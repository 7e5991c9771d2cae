import numpy as np
import pytest
from region_twins import coffee

import huetree as ht


@pytest.mark.parametrize("channels", [slice(None), 1])
@pytest.mark.parametrize("colors", [2, 17, 200])
def test_the_palette_is_a_level_of_the_clusters_of_colours(channels, colors):
    image = coffee()[::4, ::4, channels]
    regions = ht.cluster(image, superpixels=None).cut(colors)
    result = ht.quantize(image, colors, method="ward")
    assert np.array_equal(result.indices + 1, regions.labels)
    assert np.abs(np.atleast_3d(regions) - np.atleast_3d(result).astype(int)).max() <= 1
