cdef void linear_to_oklab(float* x, float* y, float* z, Py_ssize_t count) noexcept nogil
cdef void linear_to_lab(float* x, float* y, float* z, Py_ssize_t count) noexcept nogil
cdef void linear_to_xyb(float* x, float* y, float* z, Py_ssize_t count) noexcept nogil
