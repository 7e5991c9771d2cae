from huetree.kernels.palettes.batches cimport Batch


cdef int nearest_in(const float* planes, int length, int count, const float* point) noexcept nogil


cdef class Search:
    cdef int metric
    cdef float width
    cdef float[::1] lists, margins
    cdef int[::1] passed
    cdef unsigned int[:, ::1] slots
    cdef int slot_bits
    cdef unsigned int opaque_list, full_list
    cdef Py_ssize_t cells, filled, reserved, longest

    cdef void find(self, Batch* batch, Py_ssize_t count, int* nearest) noexcept nogil
    cdef unsigned int list_of(self, unsigned int key, unsigned int level) noexcept nogil
    cdef unsigned int narrow(self, unsigned int wider, unsigned int key, int span) noexcept nogil
    cdef unsigned int copy_passed(self, unsigned int source, Py_ssize_t count) noexcept nogil
