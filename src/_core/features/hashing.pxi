"""Feature hashing, with a function that is the same in every process and release."""

cdef uint64_t FNV_START = 0xCBF29CE484222325ULL


cdef uint32_t stable_hash(Name name) noexcept nogil:
    """64-bit FNV-1a over the code points, then a multiplication to spread it."""
    cdef const unsigned char* data = <const unsigned char*>name.data
    cdef uint64_t code, state = FNV_START
    cdef Py_ssize_t i = name.size > 0 and data[0] == INTEGER_MARK
    while i < name.size:
        code, i = data[i], i + 1
        if code >= 0x80:
            code &= 0x1F if code < 0xE0 else 0x0F
            while i < name.size and data[i] & 0xC0 == 0x80:
                code, i = code << 6 | data[i] & 0x3F, i + 1
        state = (state ^ code) * 0x100000001B3ULL
    return ((state ^ (state >> 32)) * 0x9E3779B97F4A7C15ULL) >> 32


cdef inline uint32_t _column_hash(uint32_t column) noexcept nogil:
    cdef char digits[10]
    cdef char* end = &digits[0] + 10
    cdef Py_ssize_t count = _write_digits(end, column)
    return stable_hash(Name(end - count, count))


cdef int hash_columns(Row* row, Py_ssize_t n_buckets, RowStorage storage) except -1 nogil:
    """Turn a row of columns into one of buckets. It may lie in `storage` already."""
    cdef double* values = storage.values.doubles(row.size)
    cdef int* indices = storage.indices.ints(row.size)
    cdef Py_ssize_t j, count = 0
    for j in range(row.size):
        if row.values[j] != 0:
            indices[count] = _column_hash(feature_at(row, j)) & (n_buckets - 1)
            values[count] = row.values[j]
            count += 1
    row[0] = Row(values, indices, count, False)
    return storage.merge_present(row)


@cython.final
cdef class HashedBatch(Batch):
    def __init__(self, Batch raw, Py_ssize_t n_buckets):
        raw.check_indices()
        raw.allows_missing = True
        self.raw, self.n_buckets = raw, n_buckets
        self.n_rows, self.n_values = raw.n_rows, raw.n_values
        self.is_float32 = raw.is_float32

    cdef int read(self, Py_ssize_t i, Row* row, RowStorage storage) except -1 nogil:
        self.raw.read_distinct(i, row, storage)
        return hash_columns(row, self.n_buckets, storage)

    cdef int check_finite(self) except -1:
        return self.raw.check_finite()

    cdef Batch for_random_access(self):
        return HashedBatch(self.raw.for_random_access(), self.n_buckets)

    cdef int check_row(self, Py_ssize_t i) except -1:
        return self.raw.check_row(i)
