cdef struct Row:
    # One example, whatever form it came in. It points into the user's array or into a buffer.
    const double* values
    const int* indices  # NULL if the row is dense; past the model's width for unseen names
    Py_ssize_t size
    bint has_unseen


cdef inline Py_ssize_t feature_at(const Row* row, Py_ssize_t position) noexcept nogil:
    return position if row.indices == NULL else row.indices[position]


cdef struct RawRow:
    # A row that may still be float32. A dot product reads it as it is, at the speed of memory.
    const void* values
    const int* indices
    Py_ssize_t size
    bint is_float32


cdef struct Rows:  # where each feature's weights are, only so that they can be prefetched
    const char* first
    Py_ssize_t stride
