# build: avx2
# cython: infer_types=True
"""Local contrast, which masks error: round each pixel, and among blocks of 4×4 pixels.

The axes are cheap stand-ins for those of XYB, on the same scales: luma over black, red less green,
blue less yellow, and luma over white. An edge masks only as much as it does on both backgrounds.
"""

import cython
from cython.cimports.libc.math import sqrtf

BLOCK = 4
SIDE = cython.declare(cython.const[cython.int], 4)
ZERO = cython.declare(cython.const[cython.float], 0.0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def unmasked(variance: cython.float, floor: cython.float) -> cython.float:
    """The share of an error that SSIM sees beside this variance."""
    return floor / (floor + 2 * max(variance, ZERO))


def spread_axes(colors: cython.const[cython.uint][:, ::1], planes: cython.float[:, :, ::1]) -> None:
    """Fill `(4, H, W')` planes from packed colours. They start at column 1, and the ends repeat."""
    width = colors.shape[1]
    units = cython.declare(cython.float[4], [1.0 / 16, 0.37, 0.21, 1.0 / 255])
    with cython.nogil:
        for y in range(colors.shape[0]):
            row: cython.p_const_uint = cython.address(colors[y, 0])
            over_black, over_white = (
                cython.address(planes[0, y, 1]),
                cython.address(planes[3, y, 1]),
            )
            redness, blueness = cython.address(planes[1, y, 1]), cython.address(planes[2, y, 1])
            for x in range(width):
                red: cython.int = row[x] & 255
                green: cython.int = row[x] >> 8 & 255
                blue: cython.int = row[x] >> 16 & 255
                alpha: cython.int = row[x] >> 24
                solid: cython.float = alpha * units[3]
                over_black[x] = luma = (5 * red + 10 * green + blue) * units[0] * solid
                redness[x] = (red - green) * units[1] * solid
                blueness[x] = (2 * blue - red - green) * units[2] * solid
                over_white[x] = luma + (255 - alpha)
            for axis in range(4):
                planes[axis, y, 0] = planes[axis, y, 1]
                for x in range(width + 1, planes.shape[2]):
                    planes[axis, y, x] = planes[axis, y, width]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def variance_of_nine(corner: cython.p_const_float, stride: cython.Py_ssize_t) -> cython.float:
    total: cython.float = 0
    squares: cython.float = 0
    for down in range(3):
        for across in range(3):
            value: cython.float = corner[down * stride + across]
            total += value
            squares += value * value
    ninth: cython.float = 1.0 / 9
    return (squares - total * total * ninth) * ninth


def mask_pixels(
    planes: cython.const[cython.float][:, :, ::1],
    has_alpha: cython.bint,
    floor: cython.float,
    soft_limit: cython.float,
    variances: cython.float[::1],
    masks: cython.uchar[:, ::1],
) -> None:
    """Fill `masks`, from 1 to 255, for the rows of `planes` but the first and the last.

    A soft pixel is masked by no more variance than `soft_limit`.
    """
    width, stride = masks.shape[1], planes.shape[2]
    found = cython.address(variances[0])
    with cython.nogil:
        for y in range(masks.shape[0]):
            out = cython.address(masks[y, 0])
            over_black: cython.p_const_float = cython.address(planes[0, y, 0])
            over_white: cython.p_const_float = cython.address(planes[3, y, 0])
            for x in range(width):
                found[x] = variance_of_nine(over_black + x, stride)
            for x in range(width if has_alpha else 0):
                found[x] = min(found[x], variance_of_nine(over_white + x, stride))
            for x in range(width if has_alpha else 0):
                clear: cython.float = over_white[stride + 1 + x] - over_black[stride + 1 + x]
                found[x] = min(found[x], soft_limit) if 0 < clear < 255 else found[x]
            for x in range(width):
                root = sqrtf(unmasked(found[x], floor))
                out[x] = 1 + cython.cast(cython.int, 254 * root * sqrtf(root))


def average_blocks(
    planes: cython.const[cython.float][:, :, ::1], means: cython.float[:, :, ::1]
) -> None:
    """Fill `(H / 4, 4, W / 4)` means, for the rows of `planes` from the second on."""
    stride, blocks = planes.shape[2], means.shape[2]
    with cython.nogil:
        for y in range(means.shape[0]):
            for axis in range(4):
                corner: cython.p_const_float = cython.address(planes[axis, 1 + SIDE * y, 1])
                out = cython.address(means[y, axis, 0])
                for x in range(blocks):
                    total: cython.float = 0
                    for across in range(SIDE):
                        top: cython.p_const_float = corner + SIDE * x + across
                        total += (top[0] + top[stride]) + (top[2 * stride] + top[3 * stride])
                    out[x] = total / (SIDE * SIDE)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def tent(
    a: cython.float, b: cython.float, c: cython.float, d: cython.float, e: cython.float
) -> cython.float:
    ninth: cython.float = 1.0 / 9
    return (a + e + 2 * (b + d) + 3 * c) * ninth


def mask_blocks(
    means: cython.const[cython.float][:, :, ::1],
    top: cython.Py_ssize_t,
    floor: cython.float,
    chroma_floor: cython.float,
    scratch: cython.float[:, ::1],
    masks: cython.float[:, :, ::1],
) -> None:
    """Fill `(rows, 3, W / 4)` masks from row `top` on, by the variance of 5×5 blocks' means.

    They are roots, since they multiply an error before it is squared. `scratch` has six rows, four
    longer than those of `means`.
    """
    rows = cython.declare(cython.p_const_float[5])
    width, last = means.shape[2], means.shape[0] - 1
    firsts, seconds = cython.address(scratch[4, 0]), cython.address(scratch[5, 0])
    with cython.nogil:
        for y in range(masks.shape[0]):
            for axis in range(4):
                for tap in range(5):
                    rows[tap] = cython.address(means[min(max(top + y + tap - 2, 0), last), axis, 0])
                for x in range(width):
                    firsts[x + 2] = tent(rows[0][x], rows[1][x], rows[2][x], rows[3][x], rows[4][x])
                for x in range(width):
                    seconds[x + 2] = tent(
                        rows[0][x] * rows[0][x],
                        rows[1][x] * rows[1][x],
                        rows[2][x] * rows[2][x],
                        rows[3][x] * rows[3][x],
                        rows[4][x] * rows[4][x],
                    )
                for x in range(2):
                    firsts[x], firsts[width + 2 + x] = firsts[2], firsts[width + 1]
                    seconds[x], seconds[width + 2 + x] = seconds[2], seconds[width + 1]
                variances = cython.address(scratch[axis, 0])
                for x in range(width):
                    one, two = firsts + x, seconds + x
                    mean = tent(one[0], one[1], one[2], one[3], one[4])
                    variances[x] = tent(two[0], two[1], two[2], two[3], two[4]) - mean * mean
            for x in range(width):
                root = sqrtf(sqrtf(unmasked(min(scratch[0, x], scratch[3, x]), floor)))
                masks[y, 0, x] = root * sqrtf(root)
            for axis in range(1, 3):
                for x in range(width):
                    masks[y, axis, x] = sqrtf(
                        sqrtf(sqrtf(unmasked(scratch[axis, x], chroma_floor)))
                    )
