cimport cython


cdef extern from "Python.h" nogil:
    void* PyMem_RawCalloc(size_t count, size_t size)
    void PyMem_RawFree(void* allocation)


@cython.final
cdef class Buffer:
    cdef void* allocation
    cdef void* data
    cdef Py_ssize_t capacity

    cdef Buffer copy(self)
    cdef void* _grow(self, Py_ssize_t n_bytes) except NULL nogil

    cdef inline void* reserve(self, Py_ssize_t n_bytes) except NULL nogil:
        """Return room for n_bytes, which keeps what the buffer held."""
        return self.data if n_bytes < self.capacity else self._grow(n_bytes)

    cdef inline double* doubles(self, Py_ssize_t count) except NULL nogil:
        return <double*>self.reserve(count * sizeof(double))

    cdef inline int* ints(self, Py_ssize_t count) except NULL nogil:
        return <int*>self.reserve(count * sizeof(int))

    cdef inline Py_ssize_t* sizes(self, Py_ssize_t count) except NULL nogil:
        return <Py_ssize_t*>self.reserve(count * sizeof(Py_ssize_t))


@cython.final
cdef class Region:
    cdef object owner  # a Buffer, a mapping, or an array that is only read
    cdef char* data
    cdef Py_ssize_t size
    cdef bint is_mapping

    cdef int grow(self, Py_ssize_t size) except -1
    cdef int _move(self, Py_ssize_t size) except -1
    cdef object view(self, tuple shape, dtype)

    cdef inline char* reserve(self, Py_ssize_t size) except NULL:
        if size > self.size:
            self.grow(max(size, self.size + self.size // 2))
        return self.data


cdef Region adopted(array)
cdef void* allocate(Py_ssize_t n_bytes) except NULL nogil
cdef object copy_to_array(const void* data, tuple shape, dtype)
cdef int copy_from_array(array, double* target) except -1
cdef Buffer copy_to_buffer(array)
cdef object aligned_zeros(tuple shape, dtype)


cdef inline Py_ssize_t round_up(Py_ssize_t count, Py_ssize_t multiple) noexcept nogil:
    return (count + multiple - 1) // multiple * multiple
