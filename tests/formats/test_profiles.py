import struct

import imagecodecs
import numpy as np
import pytest
from samples import LINEAR_GAMMA, adobe_rgb, linear_grey, noise

from huetree import ImageError
from huetree.formats.color.profiles import to_srgb
from huetree.formats.picture import Picture, Tags

PIXELS = noise(20, 20, 4)
ADOBE_POINTS = struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)


@pytest.mark.parametrize(
    "tags",
    [
        Tags(),
        Tags(bytes(imagecodecs.cms_profile("srgb"))),
        Tags(png_chunks=((b"gAMA", struct.pack(">I", 45455)),)),
        Tags(png_chunks=((b"sRGB", b"\0"), LINEAR_GAMMA)),
        Tags(adobe_rgb(), ((b"cICP", bytes([1, 13, 0, 1])),)),
    ],
)
def test_srgb_is_not_copied(tags):
    result = to_srgb(Picture(PIXELS, tags))
    assert result.pixels is PIXELS
    assert result.tags == Tags()


def test_a_profile_and_the_same_space_in_chunks_agree():
    bright = PIXELS | 64
    by_profile = to_srgb(Picture(bright, Tags(adobe_rgb(), dpi=(9, 9))))
    by_chunks = to_srgb(Picture(bright, Tags(png_chunks=((b"cHRM", ADOBE_POINTS),))))
    assert by_profile.tags == Tags(dpi=(9, 9))
    assert np.array_equal(by_profile.pixels[..., 3], bright[..., 3])
    assert np.abs(by_profile.pixels - bright.astype(int)).mean() > 5
    assert np.abs(by_profile.pixels - by_chunks.pixels.astype(int)).mean() < 1.5


@pytest.mark.parametrize("tags", [Tags(linear_grey()), Tags(png_chunks=(LINEAR_GAMMA,))])
@pytest.mark.parametrize("shape", [(2, 2), (2, 2, 3)])
def test_half_the_light_is_188(tags, shape):
    assert (to_srgb(Picture(np.full(shape, 128, np.uint8), tags)).pixels == 188).all()


def test_what_cannot_be_converted_is_refused():
    with pytest.raises(ImageError, match="HDR"):
        to_srgb(Picture(PIXELS, Tags(png_chunks=((b"cICP", bytes([9, 16, 0, 1])),))))


def test_a_profile_that_cannot_be_used_is_ignored_with_a_warning():
    with pytest.warns(UserWarning, match="profile is damaged"):
        assert to_srgb(Picture(PIXELS, Tags(adobe_rgb()[:100]))).pixels is PIXELS
