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


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def enqueue(seeds: cython.int[::1], queue: cython.int[::1]) -> cython.Py_ssize_t:
    queued: cython.Py_ssize_t = 0
    for at in range(seeds.shape[0]):
        if seeds[at]:
            queue[queued] = at
            queued += 1
    return queued


def flood_grid(
    pieces: cython.const[cython.int][::1],
    steps: cython.const[cython.int][::1],
    queue: cython.int[::1],
    seeds: cython.int[::1],
) -> None:
    """Spread the `seeds` above 0 over their own pieces, breadth first, in framed arrays."""
    with cython.nogil:
        queued = enqueue(seeds, queue)
        for done in range(queue.shape[0]):
            if done == queued:
                break
            pixel = queue[done]
            for side in range(steps.shape[0]):
                other = pixel + steps[side]
                if not seeds[other] and pieces[other] == pieces[pixel]:
                    seeds[other], queue[queued] = seeds[pixel], other
                    queued += 1


def flood_graph(
    pieces: cython.const[cython.int][::1],
    starts: cython.const[cython.int][::1],
    neighbours: cython.const[cython.int][::1],
    queue: cython.int[::1],
    seeds: cython.int[::1],
) -> None:
    """As `flood_grid`, along adjacency lists."""
    with cython.nogil:
        queued = enqueue(seeds, queue)
        for done in range(queue.shape[0]):
            if done == queued:
                break
            node = queue[done]
            for edge in range(starts[node], starts[node + 1]):
                other = neighbours[edge]
                if not seeds[other] and pieces[other] == pieces[node]:
                    seeds[other], queue[queued] = seeds[node], other
                    queued += 1
