"""Numbering the connected areas of equal labels."""

import cython
from cython.cimports.huetree.kernels.core.disjoint_sets import join

label = cython.fused_type(cython.uchar, cython.int)


def number_areas(
    labels: cython.const[label][:, ::1], diagonal: cython.bint, areas: cython.int[:, ::1]
) -> cython.int:
    """Fill `areas` with numbers from 0, in the order of first pixels, and return how many."""
    width: cython.int = labels.shape[1]
    links: cython.p_int = cython.address(areas[0, 0])
    count: cython.int = 0
    y: cython.int
    x: cython.int
    pixel: cython.int
    with cython.nogil:
        # First each pixel links to an earlier one of its area.
        for y in range(labels.shape[0]):
            for x in range(width):
                pixel, own = y * width + x, labels[y, x]
                left: cython.bint = x > 0 and labels[y, x - 1] == own
                above: cython.bint = y > 0 and labels[y - 1, x] == own
                corner: cython.bint = y > 0 and x > 0 and labels[y - 1, x - 1] == own
                links[pixel] = (
                    links[pixel - width] if above else links[pixel - 1] if left else pixel
                )
                if not diagonal:
                    if above and left and not corner:
                        join(links, pixel, pixel - 1)
                elif not above:  # or else it touches the other three
                    if corner and not left:
                        links[pixel] = links[pixel - width - 1]
                    if y > 0 and x + 1 < width and labels[y - 1, x + 1] == own:
                        join(links, pixel, pixel - width + 1)
        for pixel in range(labels.shape[0] * width):
            if links[pixel] == pixel:
                links[pixel] = count
                count += 1
            else:
                links[pixel] = links[links[pixel]]
    return count


def measure_areas(
    areas: cython.const[cython.int][::1], sizes: cython.int[::1], firsts: cython.Py_ssize_t[::1]
) -> None:
    """Add up the size of each area, and note its first pixel."""
    pixel: cython.Py_ssize_t
    with cython.nogil:
        for pixel in range(areas.shape[0] - 1, -1, -1):
            sizes[areas[pixel]] += 1
            firsts[areas[pixel]] = pixel
