from winnowkit._core.svm.working_set cimport Points


cdef enum:
    PER_SIDE = 32


cdef struct Violators:
    double highest  # v of a point that can rise: m
    double lowest  # v of a point that can fall: M
    int count
    Py_ssize_t points[2 * PER_SIDE]


cdef void find_violators(const Points* points, Violators* found) noexcept nogil
