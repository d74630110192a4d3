cimport cython
from cpython.object cimport PyObject

from winnowkit._core.memory cimport Buffer


cdef struct Column:
    PyObject* name
    PyObject* cells  # a tuple, or NULL if the column is of numbers
    const char* numbers
    Py_ssize_t stride


@cython.final
cdef class Columns:
    cdef tuple owners  # keep alive what `columns` points to
    cdef Buffer columns
    cdef Py_ssize_t n_rows, width


@cython.final
cdef class Record:
    cdef Columns table
    cdef Py_ssize_t row


cdef inline double number_at(const Column* column, Py_ssize_t row) noexcept:
    return (<const double*>(column.numbers + row * column.stride))[0]
