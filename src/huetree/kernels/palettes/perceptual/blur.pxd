# The eye's blur, decay ** (|dx| + |dy|), on rows of lanes. It is separable and recursive, so it
# costs the same at any width, and its value at a pixel can be kept up to date during a sweep.

from huetree.kernels.palettes.perceptual.lanes cimport RUN_UP, STRIPS


cdef inline void carry_on(
    const float* values, const float* before, float decay, Py_ssize_t count, float* after
) noexcept nogil:
    """Move the blur of all rows on one side a row further."""
    # Over exact pixels the blur would fade into subnormal numbers, which are very slow.
    cdef float trace = 1e-12
    cdef Py_ssize_t at
    for at in range(count):
        after[at] = decay * (before[at] + values[at]) + trace


cdef inline void extend_right(float* row, Py_ssize_t count) noexcept nogil:
    """Continue each strip with the start of the next. The row has room for `RUN_UP` steps more."""
    cdef Py_ssize_t step, lane
    cdef float* out
    for step in range(RUN_UP):
        out = row + count + step * STRIPS
        for lane in range(STRIPS - 1):
            out[lane] = row[step * STRIPS + lane + 1]
        out[STRIPS - 1] = 0


cdef inline void blur_from_right(
    const float* row, Py_ssize_t first, Py_ssize_t stop, float decay, float* out
) noexcept nogil:
    """For the steps from `first` to `stop`, the blur of all that lies right of each."""
    cdef float[STRIPS] carry
    cdef Py_ssize_t step, lane
    for lane in range(STRIPS):
        carry[lane] = 0
    for step in range(stop + RUN_UP - 1, first - 1, -1):
        for lane in range(STRIPS):
            out[step * STRIPS + lane] = carry[lane]
        for lane in range(STRIPS):
            carry[lane] = decay * (carry[lane] + row[step * STRIPS + lane])


cdef inline void blur_into_strips(
    const float* row, Py_ssize_t steps, float decay, float* carry
) noexcept nogil:
    """The blur of all that lies left of each strip, which is the end of the strip before."""
    cdef float[STRIPS] ends
    cdef Py_ssize_t step, lane
    for lane in range(STRIPS):
        ends[lane] = 0
    for step in range(steps - RUN_UP, steps):
        for lane in range(STRIPS):
            ends[lane] = decay * (ends[lane] + row[step * STRIPS + lane])
    carry[0] = 0
    for lane in range(1, STRIPS):
        carry[lane] = ends[lane - 1]
