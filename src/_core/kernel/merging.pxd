from winnowkit._core.linear.table cimport WeightTable


cdef struct Merge:  # z = h x_small + (1 - h) x_large takes the place of both
    Py_ssize_t small, large  # `large` is NO_SLOT if `small` is just dropped
    double h
    double k_small, k_large  # K(z, x)
    double cost  # the squared norm of the change in f


cdef Merge cheapest_merge(
    WeightTable table, Py_ssize_t slot, const double* kernel_values
) noexcept nogil
cdef double overlap(WeightTable table, Py_ssize_t first, Py_ssize_t second) noexcept nogil
cdef void merge_coefficients(WeightTable table, const Merge* merge) noexcept nogil
