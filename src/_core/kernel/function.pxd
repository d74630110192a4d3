from winnowkit._core.simd.loops cimport Term, TileLoops


cdef enum Formula:
    LINEAR
    POLYNOMIAL
    RBF
    LAPLACIAN
    SIGMOID
    CALLABLE
    PRECOMPUTED


cdef struct Kernel:
    Formula formula
    double gamma, coef0
    int degree
    const TileLoops* loops  # of the precision that vectors are stored in


cdef Kernel make_kernel(kernel, double gamma, int degree, double coef0) except *
cdef Term term_for(const Kernel* kernel, double squared_norm) noexcept nogil
cdef void finish(
    const Kernel* kernel, Term term, const void* sums, const void* norms, Py_ssize_t size,
    double offset, double* out,
) noexcept nogil
cdef double value_with_itself(const Kernel* kernel, double squared_norm) noexcept nogil
cdef void to_doubles(
    const Kernel* kernel, const void* values, Py_ssize_t size, Py_ssize_t stride, double* out
) noexcept nogil
cdef object dtype_of(const Kernel* kernel)
