cimport cython
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.object cimport PyObject
from libc.math cimport NAN

from winnowkit._core.runtime.memory cimport Buffer


cdef extern from "Python.h":
    bint is_float "PyFloat_CheckExact"(PyObject* candidate)
    bint is_integer "PyLong_Check"(PyObject* candidate)
    double as_float "PyFloat_AS_DOUBLE"(PyObject* number)
    long long as_long "PyLong_AsLongLongAndOverflow"(PyObject* number, int* overflowed)


cpdef bint is_missing(value) except -1
cdef bint is_number(value) noexcept
cdef bint is_uuid(value) except -1
cpdef str category_text(value)
cdef double other_as_number(value, name, bint allows_missing) except? -1
cdef object other_as_name(name)
cdef object other_as_token(token)
cdef int check_can_be_saved(name) except -1
cpdef list column_names(list labels)


cdef inline double plain_number(PyObject* value) noexcept:
    """Convert a float or a small int. Anything else gives NaN."""
    cdef int overflowed = False
    if is_float(value):
        return as_float(value)
    if not is_integer(value):
        return NAN
    cdef double number = as_long(value, &overflowed)
    return NAN if overflowed else number


cdef inline double as_number(value, name, bint allows_missing) except? -1:
    if isinstance(value, float):
        return PyFloat_AS_DOUBLE(value)
    return other_as_number(value, name, allows_missing)


cdef inline object as_name(name):
    return name if type(name) is str or type(name) is int else other_as_name(name)


cdef inline object as_token(token):
    return token if type(token) is str else other_as_token(token)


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
