"""The colour spaces that PNG's cICP, gAMA and cHRM chunks describe: a curve and three primaries."""

import struct
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import linear_table
from huetree.formats.errors import ImageError
from huetree.formats.png.chunks import PNG_UNIT

# The x and y of white, red, green and blue, by their code in ITU-T H.273.
D65 = (0.3127, 0.3290)
PRIMARIES = {
    1: (*D65, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060),  # BT.709 and sRGB
    5: (*D65, 0.640, 0.330, 0.290, 0.600, 0.150, 0.060),  # BT.601, 625 lines
    6: (*D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070),  # BT.601, 525 lines
    9: (*D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    12: (*D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # Display P3
}
# Transfer codes as display exponents, with BT.1886's for video. None is the sRGB curve.
EXPONENTS = {1: 2.4, 4: 2.2, 5: 2.8, 6: 2.4, 8: 1.0, 13: None, 14: 2.4, 15: 2.4}
# A gAMA of 1/2.2 is what sRGB files carry for old readers.
SRGB_EXPONENTS = (2.15, 2.25)
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
# Steps of linear light, fine enough to tell apart the darkest sRGB values.
LIGHT_LEVELS = 1 << 16


def conversion_of_chunks(
    chunks: dict[bytes, bytes],
) -> Callable[[NDArray[np.uint8]], NDArray[np.uint8]]:
    """A function from `(N, 3)` colours in the space of the chunks to sRGB."""
    points, exponent = _space_of(chunks)
    srgb = linear_table(256)
    light = srgb if exponent is None else np.linspace(0, 1, 256, dtype=np.float32) ** exponent
    try:
        matrix = np.linalg.solve(_to_cones(PRIMARIES[1]), _to_cones(points))
    except np.linalg.LinAlgError:
        # Viewers ignore primaries that span no colours.
        matrix = np.eye(3)
    weights = (matrix.T * (LIGHT_LEVELS - 1)).astype(np.float32)
    borders = (srgb[1:] + srgb[:-1]) / 2 * (LIGHT_LEVELS - 1)
    encoded = np.searchsorted(borders, np.arange(LIGHT_LEVELS)).astype(np.uint8)

    def convert(colors: NDArray[np.uint8]) -> NDArray[np.uint8]:
        mixed = sum(light[colors[:, [channel]]] * weights[channel] for channel in range(3))
        return np.asarray(encoded.take(np.rint(mixed).astype(np.intp), mode="clip"))

    return convert


def _space_of(chunks: dict[bytes, bytes]) -> tuple[Sequence[float], float | None]:
    if b"cICP" in chunks:
        primaries, transfer, _, full_range = chunks[b"cICP"]
        if primaries not in PRIMARIES or transfer not in EXPONENTS or not full_range:
            raise ImageError(
                f"an HDR or video colour space (cICP {primaries}/{transfer}) has no faithful sRGB "
                "form: keep it a PNG on its own palette, or tone-map it first"
            )
        return PRIMARIES[primaries], EXPONENTS[transfer]
    points: Sequence[float] = PRIMARIES[1]
    if b"cHRM" in chunks:
        points = [value / PNG_UNIT for value in struct.unpack(">8I", chunks[b"cHRM"])]
    gamma = int.from_bytes(chunks.get(b"gAMA", b""))
    if gamma == 0 or SRGB_EXPONENTS[0] < PNG_UNIT / gamma < SRGB_EXPONENTS[1]:
        return points, None
    return points, PNG_UNIT / gamma


def _to_cones(points: Sequence[float]) -> NDArray[np.float64]:
    """From linear RGB to cone responses relative to the space's white, which adapts the white."""
    x, y = np.reshape(points, (4, 2)).T
    cones = BRADFORD @ np.array([x, y, 1 - x - y])
    white, primaries = cones[:, 0], cones[:, 1:]
    return np.asarray(primaries * np.linalg.solve(primaries, white) / white[:, None])
