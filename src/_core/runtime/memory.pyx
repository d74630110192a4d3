"""Memory that is aligned for vector loads and may be overrun by one vector."""

import math
import mmap
import sys

import numpy as np

cimport cython
cimport numpy as cnp
from libc.string cimport memcpy

from winnowkit._core.simd.loops cimport VECTOR_BYTES

cnp.import_array()

cdef extern from "Python.h":  # so that tracemalloc sees mappings too
    int PyTraceMalloc_Track(unsigned int domain, size_t address, size_t size)
    int PyTraceMalloc_Untrack(unsigned int domain, size_t address)

cdef Py_ssize_t SMALLEST_MAPPING = 1 << 20
cdef unsigned int TRACE_DOMAIN = 0x776B
cdef bint CAN_REMAP = sys.platform == "linux"


cdef void* allocate(Py_ssize_t n_bytes) except NULL nogil:
    """Zeroed memory, to be freed with PyMem_RawFree."""
    cdef void* allocation = PyMem_RawCalloc(n_bytes, 1)
    if allocation == NULL:
        with gil:
            raise MemoryError(f"could not allocate {n_bytes:,} bytes")
    return allocation


cdef inline Py_ssize_t _gap_to_alignment(void* address) noexcept nogil:
    return -<Py_ssize_t>address & (VECTOR_BYTES - 1)


@cython.final
@cython.freelist(64)
cdef class Buffer:
    """Scratch space that grows, without the GIL, to the largest size ever asked of it."""

    def __dealloc__(self):
        PyMem_RawFree(self.allocation)

    cdef Buffer copy(self):
        cdef Buffer twin = Buffer()
        if self.capacity:
            memcpy(twin.reserve(self.capacity - 1), self.data, self.capacity)
        return twin

    cdef void* _grow(self, Py_ssize_t n_bytes) except NULL nogil:
        cdef Py_ssize_t capacity = max(n_bytes + 1, 2 * self.capacity)
        cdef bint aligns = capacity > 2 * VECTOR_BYTES  # which is only for speed
        cdef char* allocation = <char*>allocate(capacity + (1 + aligns) * VECTOR_BYTES)
        cdef char* data = allocation + aligns * _gap_to_alignment(allocation)
        if self.capacity:
            memcpy(data, self.data, self.capacity)
        PyMem_RawFree(self.allocation)
        self.allocation, self.data, self.capacity = allocation, data, capacity
        return data


@cython.final
cdef class Region:
    """Zeroed memory for a model's large arrays. A view keeps it alive, even after it has grown.

    On Linux a large one is a mapping of its own, which grows without being copied.
    """

    def __cinit__(self, Py_ssize_t size=0):
        self.grow(size)

    def __dealloc__(self):
        if self.is_mapping:
            PyTraceMalloc_Untrack(TRACE_DOMAIN, <size_t><void*>self)

    cdef int grow(self, Py_ssize_t size) except -1:
        if self.is_mapping and _remap(self.owner, size):
            self.data, self.size = _address(self.owner), size
        else:
            self._move(size)
        if self.is_mapping:
            PyTraceMalloc_Track(TRACE_DOMAIN, <size_t><void*>self, size)
        return 0

    cdef int _move(self, Py_ssize_t size) except -1:
        cdef Buffer buffer = None
        cdef char* data
        if CAN_REMAP and size >= SMALLEST_MAPPING:
            owner = _mapping(size)
            data = _address(owner)
        else:
            owner = buffer = Buffer()
            data = <char*>buffer.reserve(size)
        if self.size >= SMALLEST_MAPPING:
            with nogil:
                memcpy(data, self.data, self.size)
        elif self.size:
            memcpy(data, self.data, self.size)
        self.data, self.size, self.owner = data, size, owner
        self.is_mapping = buffer is None
        return 0

    cdef object view(self, tuple shape, dtype):
        cdef cnp.npy_intp size = self.size
        cdef cnp.ndarray raw
        if type(self.owner) is Buffer:
            raw = cnp.PyArray_SimpleNewFromData(1, &size, cnp.NPY_UINT8, self.data)
            cnp.set_array_base(raw, self.owner)
        else:
            raw = np.frombuffer(self.owner, np.uint8)  # so that a mapping knows that it is in use
        return np.ndarray(shape, dtype, raw)


cdef Region adopted(array):
    """Over a C-ordered array, which it does not copy. The array may be read-only."""
    cdef Region region = Region()
    region.owner, region.data, region.size = array, cnp.PyArray_BYTES(array), array.nbytes
    return region


cdef object _mapping(Py_ssize_t size):
    try:
        mapping = mmap.mmap(-1, size + VECTOR_BYTES, mmap.MAP_PRIVATE)
    except OSError:
        raise MemoryError(f"could not allocate {size:,} bytes") from None
    try:
        mapping.madvise(mmap.MADV_HUGEPAGE)  # as NumPy does, since weights are read at random
    except (AttributeError, OSError):
        pass
    return mapping


cdef bint _remap(mapping, Py_ssize_t size) except -1:
    try:
        mapping.resize(size + VECTOR_BYTES)
    except (BufferError, OSError):  # it has a view, or there is no room
        return False
    return True


cdef char* _address(mapping) except NULL:
    return cnp.PyArray_BYTES(np.frombuffer(mapping, np.uint8))


cdef object copy_to_array(const void* data, tuple shape, dtype):
    cdef cnp.ndarray array = np.empty(shape, dtype)
    if cnp.PyArray_SIZE(array):
        memcpy(cnp.PyArray_DATA(array), data, cnp.PyArray_NBYTES(array))
    return array


cdef int copy_from_array(array, double* target) except -1:
    cdef cnp.ndarray source = np.ascontiguousarray(array, np.float64)
    memcpy(target, cnp.PyArray_DATA(source), source.nbytes)
    return 0


cdef Buffer copy_to_buffer(array):
    cdef cnp.ndarray source = np.ascontiguousarray(array)
    cdef Buffer buffer = Buffer()
    memcpy(buffer.reserve(source.nbytes), cnp.PyArray_DATA(source), source.nbytes)
    return buffer


cdef object aligned_zeros(tuple shape, dtype):
    cdef Py_ssize_t n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    cdef cnp.ndarray raw = np.zeros(n_bytes + 2 * VECTOR_BYTES, np.uint8)
    return np.ndarray(shape, dtype, raw, _gap_to_alignment(cnp.PyArray_DATA(raw)))
