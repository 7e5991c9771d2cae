from huetree.kernels.palettes.batches cimport Batch
from huetree.kernels.palettes.search cimport Search


cdef class Mixer:
    cdef Search search
    cdef int space
    cdef bint has_alpha, in_light
    cdef const float[::1] curve, encoding
    cdef const float[:, ::1] entries
    cdef const float[:, :, :, ::1] reachable
    cdef const int[::1] grey_entries
    cdef unsigned char[::1] greys
    cdef float[::1] shares  # how far each sRGB value lies from the node below it, in light

    cdef void prepare(
        self, const unsigned int* colors, const float* strengths, Py_ssize_t count, Batch* wanted
    ) noexcept nogil
    cdef void choose(self, Batch* targets, Py_ssize_t count, int* chosen) noexcept nogil
    cdef void map_to_gamut(
        self, const unsigned int* colors, const float* strengths, Py_ssize_t count, Batch* wanted
    ) noexcept nogil
    cdef void choose_greys(self, Batch* targets, Py_ssize_t count, int* chosen) noexcept nogil
    cdef float encoded(self, float light) noexcept nogil
