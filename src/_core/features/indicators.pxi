"""The features that mark missing values, for rows of numbers whose columns have names."""

cdef Name MISSING_NAME = name_in(MISSING_SUFFIX)


cdef bint _has_indicator(Vocabulary vocabulary) noexcept nogil:
    cdef Name name, suffix = MISSING_NAME
    cdef Py_ssize_t index
    for index in range(vocabulary.count):
        name = vocabulary.name(index)
        if name.size >= suffix.size:
            if same_bytes(name.data + name.size - suffix.size, suffix.data, suffix.size):
                return True
    return False


@cython.final
cdef class Indicators:
    """As in a record, each comes just after its NaN. Predicting leaves out any that is unknown."""

    def __cinit__(self, PendingFeatures pending):
        self.pending, self.index, self.numbers = pending, FeatureIndex(), Buffer()

    cdef int find_for(self, const Row* row, bint learning) except -1:
        cdef Py_ssize_t j
        for j in range(row.size):
            if isnan(row.values[j]) and self.index.find(feature_at(row, j)) < 0:
                self.look_up(feature_at(row, j), learning)
        return 0

    cdef int look_up(self, int feature, bint learning) except -1:
        cdef bytes name = encode_name(f"{self.pending.name_of(feature)}{MISSING}")
        cdef int number = self.pending.find(name_in(name))
        if number < 0 and learning:
            number = self.pending.add_name(name_in(name))
        if 0 <= number != SKIPPED_NAME:
            self.numbers.ints(self.index.count + 1)[self.index.count] = number
            self.index.add(feature)
        return 0

    cdef int insert(self, Row* row, RowStorage storage) except -1 nogil:
        """The row may lie in `storage` already."""
        cdef Py_ssize_t j, position, count = row.size
        for j in range(row.size):
            count += isnan(row.values[j]) and self.index.find(feature_at(row, j)) >= 0
        if count == row.size:
            return 0
        cdef Row given = row[0]
        cdef bint has_values = given.values == storage.values.data
        cdef bint has_indices = NULL != given.indices == storage.indices.data
        cdef double* values = storage.values.doubles(count)
        cdef int* indices = storage.indices.ints(count)
        given.values = values if has_values else given.values  # they may have moved
        given.indices = indices if has_indices else given.indices
        row[0] = Row(values, indices, count, given.has_unseen)
        for j in reversed(range(given.size)):
            position = self.index.find(feature_at(&given, j)) if isnan(given.values[j]) else -1
            if position >= 0:
                count -= 1
                values[count], indices[count] = 1, (<int*>self.numbers.data)[position]
            count -= 1
            values[count], indices[count] = given.values[j], feature_at(&given, j)
        return 0
