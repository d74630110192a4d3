"""A SciPy sparse matrix. CSR is read where it lies, sorted or not."""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t

from winnowkit._core.input.batch cimport prefetch_span
from winnowkit._core.input.dense cimport as_doubles, as_numbers, element_of
from winnowkit._core.input.row cimport Row
from winnowkit._core.input.storage cimport RowStorage
from winnowkit._core.machine cimport prefetch
from winnowkit._core.simd.dispatch cimport row_loops
from winnowkit._core.simd.loops cimport Element, IndexSurvey

cnp.import_array()


cdef inline int64_t _at(Integers integers, Py_ssize_t i) noexcept nogil:
    if integers.itemsize == 8:
        return (<const int64_t*>integers.data)[i]
    return (<const int32_t*>integers.data)[i]


cdef cnp.ndarray _as_indices(cnp.ndarray array):
    if element_of(array) in (Element.INT32, Element.INT64) and cnp.PyArray_ISCARRAY_RO(array):
        return array
    return array.astype(np.int64, casting="same_kind")


@cython.final
cdef class SparseBatch(Batch):
    """The caller checks that the width is within the limit on features, so indices fit 32 bits."""

    def __init__(self, matrix, cnp.ndarray column_features=None):
        shape = matrix.shape
        n_rows, width = shape if len(shape) == 2 else (1, shape[0])
        layout = matrix.format
        if layout == "csc":
            # SciPy trusts the indices that it converts, so they are checked first.
            try:
                self._attach(matrix, width, n_rows)
            except ValueError:
                raise ValueError("the CSC matrix has an index out of range") from None
        self._attach(matrix if layout == "csr" else matrix.tocsr(), n_rows, width)
        if self.has_repeats and self.values.element not in (Element.FLOAT64, Element.FLOAT32):
            # Repeated Booleans and small integers do not add up as floats do.
            matrix = matrix.tocsr(copy=True)
            matrix.sum_duplicates()
            self._attach(matrix, n_rows, width)
        if column_features is not None:
            self.arrays += (column_features,)
            self.column_features = <const int*>cnp.PyArray_DATA(column_features)

    cdef int _attach(self, matrix, Py_ssize_t n_rows, Py_ssize_t width) except -1:
        cdef cnp.ndarray values = as_numbers(matrix.data)
        cdef cnp.ndarray indices = _as_indices(matrix.indices), starts = _as_indices(matrix.indptr)
        if values.ndim != 1 or indices.ndim != 1 or cnp.PyArray_SIZE(starts) != n_rows + 1:
            raise ValueError("the sparse matrix's arrays do not fit its shape")
        self.arrays = (values, indices, starts)
        self.values = Strided(
            cnp.PyArray_BYTES(values), <Element>element_of(values), 1, 0, 0, values.strides[0]
        )
        self.indices = Integers(cnp.PyArray_BYTES(indices), cnp.PyArray_ITEMSIZE(indices))
        self.starts = Integers(cnp.PyArray_BYTES(starts), cnp.PyArray_ITEMSIZE(starts))
        self.n_rows, self.width, self.n_values = n_rows, width, _at(self.starts, n_rows)
        self.single_precision = self.values.element == Element.FLOAT32
        return self._validate(min(values.shape[0], indices.shape[0]))

    cdef int _validate(self, Py_ssize_t n_stored) except -1:
        cdef Py_ssize_t i, start = 0, stop, n_descents_between_rows = 0
        if _at(self.starts, 0) != 0:
            raise ValueError("row 0: the sparse matrix's indptr does not start at 0")
        for i in range(self.n_rows):
            stop = _at(self.starts, i + 1)
            if not start <= stop <= n_stored:
                raise ValueError(f"row {i}: the sparse matrix's indptr is out of range")
            if 0 < start < stop:
                n_descents_between_rows += _at(self.indices, start) <= _at(self.indices, start - 1)
            start = stop
        cdef IndexSurvey survey = row_loops.survey(
            self.indices.data, self.indices.itemsize == 8, self.n_values, self.width
        )
        self.has_repeats = survey.n_descents != n_descents_between_rows
        return 0 if survey.in_range else self._report_bad_index()

    cdef int _report_bad_index(self) except -1:
        _, indices, starts = self.arrays
        position = np.flatnonzero((indices < 0) | (indices >= self.width))[0]
        row = np.searchsorted(starts, position, side="right") - 1
        raise ValueError(
            f"row {row}: feature {indices[position]} is out of range for {self.width} features"
        )

    cdef int read(self, Py_ssize_t i, Row* row, RowStorage storage) except -1 nogil:
        cdef Py_ssize_t j, start = _at(self.starts, i), size = _at(self.starts, i + 1) - start
        cdef Strided values = self.values
        values.data += start * values.column_stride
        values.n_columns = size
        row[0] = Row(
            as_doubles(&values, storage), <const int*>self.indices.data + start, size, False
        )
        if self.indices.itemsize == 4 and self.column_features == NULL:
            return 0
        cdef int* indices = storage.indices.ints(size)
        for j in range(size):
            indices[j] = _at(self.indices, start + j)
        if self.column_features != NULL:
            for j in range(size):
                indices[j] = self.column_features[indices[j]]
        row.indices = indices
        return 0

    cdef void prefetch_position(self, Py_ssize_t i) noexcept nogil:
        prefetch(self.starts.data + i * self.starts.itemsize)

    cdef void prefetch_row(self, Py_ssize_t i) noexcept nogil:
        cdef Py_ssize_t start = _at(self.starts, i), size = _at(self.starts, i + 1) - start
        cdef Py_ssize_t stride = self.values.column_stride, itemsize = self.indices.itemsize
        prefetch_span(self.indices.data + start * itemsize, size * itemsize)
        prefetch_span(self.values.data + start * stride, size * stride)
