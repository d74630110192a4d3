"""A 2-D array, read where it lies."""

import numpy as np

cimport cython
cimport numpy as cnp

from winnowkit._core.input.batch cimport prefetch_span
from winnowkit._core.input.row cimport Row

from winnowkit._core.errors import InputTypeError

cnp.import_array()


cdef cnp.ndarray as_numbers(array):
    """The array itself if the loops can read it, and otherwise a copy that they can."""
    if type(array) is not np.ndarray:
        # A masked value is a missing one, and must be refused like NaN.
        masked = hasattr(array, "filled") and np.ma.is_masked(array)
        array = np.asarray(array.astype(np.float64).filled(np.nan) if masked else array)
    if element_of(array) >= 0:
        return array
    if array.dtype.kind == "c":
        raise InputTypeError("Complex data not supported")
    if array.dtype.kind not in "biufO":
        raise InputTypeError(f"an array of features must hold numbers, not {array.dtype}")
    try:
        single = array.dtype.kind == "f" and array.itemsize == 4
        return array.astype(np.float32 if single else np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputTypeError(f"an array of features must hold numbers: {error}") from None


@cython.final
cdef class DenseBatch(Batch):
    def __init__(self, array, cnp.ndarray indices=None, list column_names=None):
        self.array = as_numbers(array)
        self.matrix = Strided(
            cnp.PyArray_BYTES(self.array), <Element>element_of(self.array),
            self.array.shape[0], self.array.shape[1], self.array.strides[0], self.array.strides[1],
        )
        self.indices, self.column_names = indices, column_names
        if indices is not None:
            self.index_data = <const int*>cnp.PyArray_DATA(indices)
        self.n_rows, self.n_values = self.matrix.n_rows, cnp.PyArray_SIZE(self.array)
        self.single_precision = self.matrix.element == Element.FLOAT32

    cdef int read(self, Py_ssize_t i, Row* row, RowStorage storage) except -1 nogil:
        return self.read_dense(i, 1, row, storage)

    cdef Py_ssize_t read_dense(
        self, Py_ssize_t start, Py_ssize_t count, Row* first, RowStorage storage
    ) except -1 nogil:
        cdef Strided block = self.matrix
        block.data += start * block.row_stride
        block.n_rows = count
        first[0] = Row(
            as_doubles(&block, storage), self.index_data, block.n_columns, self.has_unseen
        )
        return count

    cdef void prefetch_row(self, Py_ssize_t i) noexcept nogil:
        if 0 < self.matrix.column_stride <= 8:
            prefetch_span(
                self.matrix.data + i * self.matrix.row_stride,
                self.matrix.n_columns * self.matrix.column_stride,
            )

    cdef Batch for_random_access(self):
        if abs(self.matrix.column_stride) <= abs(self.matrix.row_stride):
            return self
        # In Fortran order, each value of a shuffled row would be a cache miss.
        return DenseBatch(np.ascontiguousarray(self.array), self.indices, self.column_names)
