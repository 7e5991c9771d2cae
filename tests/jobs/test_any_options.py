"""Whatever is asked of a palette job, it gives a sound result or a refusal. CI also runs this on
kernels that check their indices.
"""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import as_rgba, noise, small_images

import huetree as ht
from huetree.core.color import SPACES

FORMS = [
    lambda pixels: pixels,
    np.asfortranarray,
    lambda pixels: pixels[::-1, ::2],
    lambda pixels: pixels.astype(">u2") * np.uint16(257),
    lambda pixels: (pixels / 255).astype(np.float16),
    lambda pixels: pixels > 127,
    lambda pixels: np.broadcast_to(pixels[:1], (70, *pixels.shape[1:])),
    lambda pixels: np.tile(pixels[:1], (1, 40, 1)),
]
images = st.builds(lambda pixels, form: form(pixels), small_images(), st.sampled_from(FORMS))
palettes = st.builds(
    lambda count, channels, step: (
        noise((count, channels), count) // step * step | np.uint8(step - 1)
    ),
    st.sampled_from([1, 2, 8, 9, 65, 257, 4096]),
    st.sampled_from([3, 4]),
    st.sampled_from([1, 128]),
)
spaces = st.sampled_from([None, *SPACES])
dithers = st.sampled_from([None, 0, 0.3, 1, "ordered", "atkinson", "blue-noise", "bayer2"])
fits = st.fixed_dictionaries(
    {"colors": st.sampled_from([1, 2, 3, 8, 17, 300, 4096])},
    optional={
        "method": st.sampled_from(list(ht.methods.METHODS)),
        "space": spaces,
        "effort": st.sampled_from(["fast", "best"]),
        "locked": palettes.map(lambda colors: colors[:3]),
        "threads": st.integers(1, 3),
    },
)


def sound_or_refused(image, call):
    try:
        result = call()
    except ValueError as error:
        assert any(
            remedy in str(error) for remedy in ("must be", "use ", "raise", "add one", "make one")
        )
        return None
    assert result.indices.shape == image.shape[:2]
    assert result.indices.max() < len(result.palette)
    return result


@settings(max_examples=250)
@given(images, fits, dithers, st.booleans())
def test_quantize(image, options, dither, weighted):
    weights = noise(image.shape[:2]) | 1 if weighted else None
    result = sound_or_refused(
        image, lambda: ht.quantize(image, **options, dither=dither, weights=weights)
    )
    assert result is None or len(result.palette) <= options["colors"]


@settings(max_examples=120)
@given(images, palettes, spaces, dithers)
def test_remap(image, palette, space, dither):
    result = sound_or_refused(image, lambda: ht.remap(image, palette, space=space, dither=dither))
    assert result is None or np.array_equal(
        result.palette.colors[: len(palette), :3], palette[:, :3]
    )


@settings(max_examples=120)
@given(images, fits, st.sampled_from([None, 2, 7, 10**12]))
def test_poster(image, options, min_area):
    result = sound_or_refused(image, lambda: ht.poster(image, **options, min_area=min_area))
    if result is not None:
        visible = np.unique(result.indices[as_rgba(result)[..., 3] > 0])
        assert result.to_svg().count("<g ") == len(visible)
