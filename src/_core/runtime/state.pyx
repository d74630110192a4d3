"""Checked access to saved state: a flat dict of arrays and JSON values.

Compiled code trusts its arrays, so everything that is restored comes through here.
"""

import numpy as np

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY


cdef int require(bint condition, str name) except -1:
    if not condition:
        raise ValueError(f"its {name!r} is missing or not valid")
    return 0


cdef object read_value(dict state, str name, kinds):
    require(name in state and isinstance(state[name], kinds), name)
    return state[name]


cdef double read_number(
    dict state, str name, double low=-DBL_MAX, double high=DBL_MAX
) except? -1:
    value = read_value(state, name, (int, float))
    require(low <= value <= high, name)
    return value


cdef Py_ssize_t read_count(dict state, str name, Py_ssize_t most=PY_SSIZE_T_MAX // 2) except -1:
    value = read_value(state, name, int)
    require(0 <= value <= most, name)
    return value


cdef object read_array(dict state, str name, dtype, tuple shape, double largest=DBL_MAX):
    """A C-ordered array with no magnitude above `largest`. None in `shape` allows any length."""
    array = read_value(state, name, np.ndarray)
    require(array.dtype == dtype and array.ndim == len(shape), name)
    require(all([want in (None, have) for want, have in zip(shape, array.shape)]), name)
    if array.size and largest < INFINITY:
        require(-largest <= float(array.min()) <= float(array.max()) <= largest, name)
    return np.require(array, requirements=["C", "A"])


cdef object read_indices(dict state, str name, tuple shape, Py_ssize_t low, Py_ssize_t stop):
    array = read_array(state, name, np.int64, shape)
    require(array.size == 0 or (low <= array.min() and array.max() < stop), name)
    return array
