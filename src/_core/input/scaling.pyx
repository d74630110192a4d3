"""Puts numeric fields on one scale, and gives missing values their neutral value, zero."""

import numpy as np

cimport cython
from libc.math cimport copysign, fabs, isnan, log
from libc.string cimport memcpy

from winnowkit._core.input.row cimport feature_at
from winnowkit._core.memory cimport copy_to_array, copy_to_buffer

cdef object FIELD_SCALE = np.dtype([("shift", float), ("factor", float), ("place", np.intp)])


@cython.final
cdef class Scaling:
    """(x - shift) * factor for each field. It never changes: new statistics make a new one.

    A field whose scale is not known is left alone within [-1, 1] and grows as a logarithm beyond,
    so that a late arrival in the millions does not drown the rest.
    """

    def __init__(self, shifts=(), factors=(), bint only_drops_missing=False):
        fields = np.zeros(len(shifts), FIELD_SCALE)
        fields["shift"], fields["factor"], fields["place"] = shifts, factors, -1
        centred = np.flatnonzero(shifts)
        fields["place"][centred] = np.arange(len(centred))
        self.fields, self.width, self.n_centred = copy_to_buffer(fields), len(fields), len(centred)
        self.centred_indices = copy_to_buffer(centred.astype(np.int32))
        self.centred_zeros = copy_to_buffer(-fields["shift"][centred] * fields["factor"][centred])
        self.only_drops_missing = only_drops_missing

    cdef tuple as_arrays(self, Py_ssize_t width):
        fields = np.zeros(width, FIELD_SCALE)
        fields[:self.width] = copy_to_array(self.fields.data, (self.width,), FIELD_SCALE)[:width]
        return fields["shift"], fields["factor"]

    cdef double _scaled(self, Py_ssize_t feature, double value) noexcept nogil:
        cdef const FieldScale* field = <FieldScale*>self.fields.data + feature
        if isnan(value):
            return 0
        if feature < self.width and field.factor:
            return (value - field.shift) * field.factor
        if fabs(value) <= 1 or self.only_drops_missing:
            return value
        return copysign(1 + log(fabs(value)), value)

    cdef int apply(self, Row* row, RowStorage storage) except -1 nogil:
        """For a row with no repeated index."""
        cdef Py_ssize_t j, feature, place, count = self.n_centred
        cdef double* values = storage.scaled_values.doubles(count + row.size)
        cdef const int* centred = <int*>self.centred_indices.data
        if row.indices == NULL and (count == 0 or centred[count - 1] < row.size):
            for j in range(row.size):
                values[j] = self._scaled(j, row.values[j])
            row.values = values
            return 0

        # An absent field is zero, which centring moves.
        cdef int* indices = storage.scaled_indices.ints(count + row.size)
        memcpy(values, self.centred_zeros.data, count * sizeof(double))
        memcpy(indices, centred, count * sizeof(int))
        for j in range(row.size):
            feature = feature_at(row, j)
            place = (<FieldScale*>self.fields.data)[feature].place if feature < self.width else -1
            if place < 0:
                place = count
                count += 1
            values[place], indices[place] = self._scaled(feature, row.values[j]), feature
        row.values, row.indices, row.size = values, indices, count
        return 0


@cython.final
cdef class ScaledBatch(Batch):
    def __init__(self, Batch raw, Scaling scaling):
        raw.survey()
        raw.allows_missing = True
        self.raw, self.scaling, self.n_rows = raw, scaling, raw.n_rows
        self.n_values = raw.n_values + (0 if raw.is_matrix else raw.n_rows * scaling.n_centred)
        self.single_precision, self.has_unseen = raw.single_precision, raw.has_unseen

    cdef int read(self, Py_ssize_t i, Row* row, RowStorage storage) except -1 nogil:
        self.raw.read_distinct(i, row, storage)
        return self.scaling.apply(row, storage)

    cdef Batch for_random_access(self):
        return ScaledBatch(self.raw.for_random_access(), self.scaling)

    cdef int check_row(self, Py_ssize_t i) except -1:
        return self.raw.check_row(i)
