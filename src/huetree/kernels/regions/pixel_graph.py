# cython: infer_types=True
"""From a tile of pixels to a graph in which each pixel is a region."""

import cython
from cython.cimports.huetree.kernels.core.merges import distance
from cython.cimports.libc.math import sqrt


def load_pixels(
    values: cython.const[cython.double][:, :, ::1],
    zones: cython.const[cython.int][:, ::1],
    low: cython.double,
    span: cython.double,
    numbers: cython.int[:, ::1],
    moments: cython.double[:, ::1],
    nodes: cython.int[:, ::1],
) -> None:
    """Number the pixels outside zone 0, and fill their moments (scaled to 0..1) and nodes.

    Those of zone 0 all get the number after the last.
    """
    count: cython.int = 0
    with cython.nogil:
        for y in range(values.shape[0]):
            for x in range(values.shape[1]):
                if not zones[y, x]:
                    numbers[y, x] = nodes.shape[0]
                    continue
                numbers[y, x] = count
                moments[count, 0] = 1
                moments[count, 2] = moments[count, 3] = 0
                for band in range(values.shape[2]):
                    moments[count, 1 + band] = (values[y, x, band] - low) / span
                nodes[count, 0] = count
                nodes[count, 1] = 1
                nodes[count, 2] = 0
                count += 1


def link_pixels(
    zones: cython.const[cython.int][:, ::1],
    numbers: cython.const[cython.int][:, ::1],
    diagonal: cython.bint,
    edges: cython.int[:, ::1],
) -> cython.Py_ssize_t:
    """Fill `edges` with the neighbours that share a zone, and return how many there are."""
    count: cython.Py_ssize_t = 0
    width: cython.Py_ssize_t = zones.shape[1]
    with cython.nogil:
        for y in range(zones.shape[0]):
            for x in range(width):
                zone: cython.int = zones[y, x]
                here: cython.int = numbers[y, x]
                if not zone:
                    continue
                if x and zones[y, x - 1] == zone:
                    edges[count, 0], edges[count, 1] = here - 1, here
                    count += 1
                if not y:
                    continue
                for beside in range(max(x - diagonal, 0), min(x + diagonal + 1, width)):
                    if zones[y - 1, beside] == zone:
                        edges[count, 0], edges[count, 1] = numbers[y - 1, beside], here
                        count += 1
    return count


def measure_edges(
    moments: cython.const[cython.double][:, ::1],
    edges: cython.const[cython.int][:, :],
    full_length: cython.double,
    softness: cython.double,
    lengths: cython.float[:],
) -> None:
    """Give each edge a length, which falls as its squared difference grows beyond `softness`."""
    with cython.nogil:
        for at in range(edges.shape[0]):
            a, b = (
                cython.address(moments[edges[at, 0], 0]),
                cython.address(moments[edges[at, 1], 0]),
            )
            lengths[at] = full_length / sqrt(1 + distance(a, b, moments.shape[1]) / softness)
