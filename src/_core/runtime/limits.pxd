cimport cython


@cython.final
cdef class LimitChecker:
    cdef readonly Py_ssize_t max_features, max_classes, max_example_size, max_label_length
    cdef Py_ssize_t max_depth, max_list_length, max_cross_size
    cdef Py_ssize_t total_bytes
    cdef Py_ssize_t max_bytes  # what the names and labels leave of it for the scorer
    cdef bint skips_new_names

    cdef int check_features(self, count) except -1
    cdef int check_classes(self, Py_ssize_t count) except -1
    cdef int check_example_size(self, Py_ssize_t size) except -1
    cdef int check_label_length(self, Py_ssize_t length) except -1
    cdef int refuse_depth(self, name) except -1
    cdef int refuse_list(self, name, Py_ssize_t length) except -1
    cdef int refuse_cross(self, list names, Py_ssize_t size) except -1
    cpdef int check_bytes(self, double count) except -1
