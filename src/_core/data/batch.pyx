"""The interface to a batch of rows, which needs no GIL, and buffers for rows that need a copy."""

import itertools

cimport cython
from libc.math cimport isinf, isnan
from libc.stdint cimport uint32_t
from libc.string cimport memset

from winnowkit._core.data.row cimport feature_at
from winnowkit._core.runtime.interrupts cimport Interruptible
from winnowkit._core.simd.dispatch cimport row_loops
from winnowkit._core.simd.loops cimport Element, Strided

from winnowkit._core.runtime.errors import at_row, not_finite

# From Python's own secret, so that nobody can choose indices that collide. It affects no result.
cdef uint32_t SEED = hash("winnowkit") & 0xFFFFFFFF


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class RowStorage:
    def __cinit__(self):
        self.values, self.indices, self.slots = Buffer(), Buffer(), Buffer()
        self.scaled_values, self.scaled_indices = Buffer(), Buffer()

    cdef int widen(self, const RawRow* raw, Row* row) except -1 nogil:
        cdef Strided source
        row.values, row.indices, row.size = <const double*>raw.values, raw.indices, raw.size
        row.has_unseen = False
        if raw.is_float32:
            source = Strided(<const char*>raw.values, Element.FLOAT32, 1, raw.size, 0, 4)
            row.values = self.values.doubles(raw.size)
            row_loops.widen(&source, <double*>row.values)
        return 0

    cdef int merge_repeats(self, Row* row) except -1 nogil:
        """Copy a sparse row into these buffers, adding up the values of each repeated index."""
        return _merge(self, row, False)

    cdef int merge_present(self, Row* row) except -1 nogil:
        """Like `merge_repeats`, but skip NaN: one missing value must not wipe out the others."""
        return _merge(self, row, True)

    cdef bint mark_repeats(self, int* indices, Py_ssize_t count, int mark) except -1 nogil:
        """Put `mark` in place of each index that came earlier, and return whether any did."""
        cdef Positions positions
        _clear(&positions, self, count)
        cdef int j
        cdef bint has_repeats = False
        cdef int* position
        for j in range(count):
            position = _position_of(positions, indices, indices[j])
            if position[0] < 0:
                position[0] = j
            else:
                indices[j], has_repeats = mark, True
        return has_repeats


cdef struct Positions:  # a hash table of where each index is in a row, or -1
    int* slots
    int bits


cdef inline int _clear(Positions* positions, RowStorage storage, Py_ssize_t count) except -1 nogil:
    positions.bits = 4
    while (<Py_ssize_t>1 << positions.bits) < 4 * count and positions.bits < 31:
        positions.bits += 1
    positions.slots = storage.slots.ints(<Py_ssize_t>1 << positions.bits)
    memset(positions.slots, -1, sizeof(int) << positions.bits)
    return 0


cdef inline int* _position_of(Positions positions, const int* indices, int index) noexcept nogil:
    cdef uint32_t slot = ((<uint32_t>index ^ SEED) * 2654435769U) >> (32 - positions.bits)
    while positions.slots[slot] >= 0 and indices[positions.slots[slot]] != index:
        slot = (slot + 1) & ((1U << positions.bits) - 1)
    return positions.slots + slot


cdef inline int _merge(RowStorage storage, Row* row, bint skips_missing) except -1 nogil:
    cdef Positions positions
    _clear(&positions, storage, row.size)
    cdef int* position
    # If the row is in these buffers already they are large enough, so it does not move.
    cdef double* values = storage.values.doubles(row.size)
    cdef int* indices = storage.indices.ints(row.size)
    cdef Py_ssize_t j
    cdef int count = 0
    for j in range(row.size):
        position = _position_of(positions, indices, row.indices[j])
        if position[0] < 0:
            position[0] = count
            indices[count] = row.indices[j]
            values[count] = row.values[j]
            count += 1
        elif skips_missing:
            values[position[0]] = _sum_of_present(values[position[0]], row.values[j])
        else:
            values[position[0]] += row.values[j]
    row.values, row.indices, row.size = values, indices, count
    return 0


cdef inline double _sum_of_present(double total, double value) noexcept nogil:
    """Add, ignoring NaN. Opposite infinities must not cancel into a missing value."""
    if isnan(total) or isinf(value):
        return value
    return total if isnan(value) else total + value


cdef enum:
    VALUES_PER_CHECK = 1 << 16


cdef class Batch:
    cdef int read(self, Py_ssize_t i, Row* row, RowStorage storage) except -1 nogil:
        """Point `row` at row i. It stays valid until `storage` is used again."""
        with gil:
            raise NotImplementedError

    cdef int read_distinct(self, Py_ssize_t i, Row* row, RowStorage storage) except -1 nogil:
        self.read(i, row, storage)
        return storage.merge_repeats(row) if self.has_repeats else 0

    cdef Py_ssize_t read_raw(self, Selection rows, RawRow* out, RowStorage storage) except -1 nogil:
        """Read at least the first of these rows, and return how many.

        Learners select by number, and get no repeated index. A range is read as it is.
        """
        cdef Row row
        if rows.numbers == NULL:
            self.read(rows.start, &row, storage)
        else:
            self.read_distinct(rows.numbers[0], &row, storage)
        out[0] = RawRow(row.values, row.indices, row.size, False)
        return 1

    cdef bint is_finite_range(
        self, Py_ssize_t start, Py_ssize_t count, RowStorage storage
    ) except -1 nogil:
        cdef Py_ssize_t i
        cdef Row row
        for i in range(start, start + count):
            self.read(i, &row, storage)
            if not row_loops.all_finite(row.values, row.size):
                return False
        return True

    cdef int check_indices(self) except -1:
        """Check all indices, and return whether any may repeat. Until then, each read checks."""
        return False

    cdef Batch for_random_access(self):
        return self

    cdef Py_ssize_t mean_row_size(self) noexcept nogil:
        return 1 + self.n_values // max(self.n_rows, 1)

    cdef int check_row(self, Py_ssize_t i) except -1:
        cdef Row row
        cdef RowStorage storage = RowStorage()
        self.read_distinct(i, &row, storage)
        features = itertools.count() if self.features is None else self.features.tolist()
        names = dict(zip(features, self.column_names or ()))
        try:
            return check_values(&row, names, self.allows_missing)
        except ValueError as error:
            raise at_row(error, i) from None

    cdef int check_finite(self) except -1:
        return _FiniteCheck(self).run()


cdef class _FiniteCheck(Interruptible):
    cdef Batch batch
    cdef RowStorage storage
    cdef Py_ssize_t position

    def __cinit__(self, Batch batch):
        self.batch, self.storage = batch, RowStorage()

    cdef int advance(self) except -1 nogil:
        cdef Row row
        cdef Py_ssize_t i, start = self.position
        self.position = min(
            self.batch.n_rows, start + 1 + VALUES_PER_CHECK // self.batch.mean_row_size()
        )
        if not self.batch.is_finite_range(start, self.position - start, self.storage):
            for i in range(start, self.position):
                self.batch.read(i, &row, self.storage)
                if not row_loops.all_finite(row.values, row.size) and self._is_bad(&row):
                    with gil:
                        self.batch.check_row(i)
        return self.position < self.batch.n_rows

    cdef bint _is_bad(self, const Row* row) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(row.size):
            if isinf(row.values[j]):
                return True
        return not self.batch.allows_missing


cdef int check_values(const Row* row, dict names, bint allows_missing) except -1:
    """Raise a ValueError that names the first value that is not finite, if there is one."""
    cdef Py_ssize_t j
    for j in range(row.size):
        if isinf(row.values[j]) or (isnan(row.values[j]) and not allows_missing):
            name = names[feature_at(row, j)] if names else feature_at(row, j)
            raise not_finite(name, row.values[j])
    return 0
