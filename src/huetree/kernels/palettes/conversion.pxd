from huetree.kernels.palettes.batches cimport Batch

cdef void pack(
    const unsigned char* pixels, Py_ssize_t channels, Py_ssize_t count, unsigned int* colors
) noexcept nogil
cdef void decode(
    const unsigned int* colors, Py_ssize_t count, const float* curve, Batch* batch
) noexcept nogil
cdef void to_space(Batch* batch, Py_ssize_t count, int space) noexcept nogil
cdef void premultiply(Batch* batch, Py_ssize_t count, int space) noexcept nogil
