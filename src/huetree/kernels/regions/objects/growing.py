# cython: infer_types=True
"""Growing regions from markers: down a tree until they part, and over uniform areas."""

import cython


def find_contested(
    ranks: cython.const[cython.int][::1],
    firsts: cython.const[cython.int][::1],
    seconds: cython.const[cython.int][::1],
    stack: cython.int[::1],
    contested: cython.uchar[::1],
) -> None:
    """Flag each split whose cluster holds both places of some pair in `firsts` and `seconds`.

    `ranks` has the index of the split that starts at each place in the row of leaves, or -1. It
    begins and ends with 0. The pairs are sorted, and neither place is after those of the next.
    """
    top: cython.Py_ssize_t = 0
    pair: cython.Py_ssize_t = 0
    latest: cython.int = -1
    with cython.nogil:
        stack[0] = 0
        for place in range(1, ranks.shape[0]):
            if ranks[place] < 0:
                continue
            while pair < firsts.shape[0] and seconds[pair] < place:
                latest = firsts[pair]
                pair += 1
            # A split's cluster reaches to the nearest earlier split on either side.
            while ranks[stack[top]] > ranks[place]:
                contested[ranks[stack[top]]] = latest >= stack[top - 1]
                top -= 1
            top += 1
            stack[top] = place


def flood(
    pieces: cython.const[cython.int][::1],
    starts: cython.const[cython.int][::1],
    neighbours: cython.const[cython.int][::1],
    queue: cython.int[::1],
    seeds: cython.int[::1],
) -> None:
    """Spread the `seeds` above 0 over their own pieces, breadth first, along adjacency lists.

    On a framed grid, `starts` is empty and `neighbours` are the steps from any pixel to its own.
    """
    on_grid: cython.bint = starts.shape[0] == 0
    done: cython.Py_ssize_t = 0
    queued: cython.Py_ssize_t = 0
    with cython.nogil:
        for at in range(seeds.shape[0]):
            if seeds[at]:
                queue[queued] = at
                queued += 1
        while done < queued:
            node = queue[done]
            first: cython.Py_ssize_t = 0 if on_grid else starts[node]
            stop: cython.Py_ssize_t = neighbours.shape[0] if on_grid else starts[node + 1]
            for edge in range(first, stop):
                other = neighbours[edge] + node * on_grid
                if not seeds[other] and pieces[other] == pieces[node]:
                    seeds[other], queue[queued] = seeds[node], other
                    queued += 1
            done += 1
