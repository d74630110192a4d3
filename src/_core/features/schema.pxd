cimport cython
cimport numpy as cnp

from winnowkit._core.features.vocabulary cimport Vocabulary
from winnowkit._core.runtime.limits cimport LimitChecker


cdef enum Kind:
    UNDECIDED
    POSITIONAL
    NAMED


cdef struct SchemaSize:  # how much a schema holds, or would with its pending features
    Py_ssize_t n_features, n_fields
    Py_ssize_t n_skipped  # names, for want of room
    bint has_other_names  # as in the schema


@cython.final
cdef class Schema:
    cdef str learner_name
    cdef Kind kind
    cdef Py_ssize_t width
    cdef Vocabulary vocabulary  # None unless named
    cdef readonly tuple columns  # of the tables learned from
    cdef frozenset column_set
    cdef bint has_numbered_columns  # it is positional, and learned from a table's 0, 1, 2, ...
    # It hashes names, and may have learned some that are not columns.
    cdef readonly bint has_other_names
    cdef readonly bint other_names_unknown  # because version 1 did not save that
    cdef Py_ssize_t array_width  # -1 if arrays are not accepted
    cdef cnp.ndarray array_indices  # the feature of each array column; None for 0, 1, 2, ...
    cdef LimitChecker limits

    # From `Features`
    cdef bint allows_missing, open_width
    cdef frozenset text_fields
    cdef int longest_ngram
    cdef Py_ssize_t n_buckets  # 0 unless names are hashed

    cdef int become_named(self) except -1
    cdef int accept_array(self, Py_ssize_t width) except -1
    cdef int set_columns(self, tuple columns) except -1
    cdef int declare(self, Py_ssize_t width, list columns) except -1
    cdef Py_ssize_t n_bytes(self) noexcept
    cdef dict state(self)
    cdef int restore(self, dict state) except -1

    cdef inline bint keeps_names(self) noexcept:
        return self.kind == NAMED and not self.n_buckets

    cdef inline SchemaSize size(self) noexcept:
        cdef Py_ssize_t n_fields = self.vocabulary.n_fields if self.kind == NAMED else 0
        return SchemaSize(self.width, n_fields, 0, self.has_other_names)


cdef cnp.ndarray unless_identity(list indices)


cdef enum:
    SKIPPED_NAME = 0x7FFFFFFF  # the index of a name that there is no room for


@cython.final
cdef class PendingFeatures:
    cdef Schema schema
    cdef SchemaSize known  # the schema as it was at `begin`
    cdef Vocabulary new  # names and fields; None until there is one
    cdef Py_ssize_t n_new_names, n_new_fields
    cdef Py_ssize_t widest  # row so far, if the width is open
    cdef Py_ssize_t n_skipped
    cdef bint dropped_missing  # a missing value, of a field that was not known yet
    cdef tuple old_columns, new_columns  # None unless a frame brought new columns
    cdef Py_ssize_t n_columns  # of the table, or the row of one, that is being read; otherwise 0
    cdef bint reads_table, in_stream, has_other_names, is_committed
    cdef bint had_long_text
    cdef Py_ssize_t example_size  # so far, as `Limits` counts it

    cdef int begin(self) except -1
    cdef SchemaSize schema_size(self) noexcept
    cdef int forget_since(self, SchemaSize schema_size) except -1
    cdef int commit(self) except -1
    cdef int retract(self, SchemaSize schema_size, bint keeps_columns) except -1
    cdef Py_ssize_t new_bytes(self) except -1
    cdef dict by_name(self, dict by_index)
    cdef bint accept_array(self, Py_ssize_t width) except -1
    cdef int find(self, name) except -3
    cdef int number_index(self, name) except -1
    cdef int category_index(self, field, str value) except -1
    cdef int _add(self, names, fields) except -1

    cdef inline bint has_changes(self) noexcept:
        return (
            self.n_new_names or self.n_new_fields or self.new_columns is not None
            or self.widest > self.known.n_features or self.n_skipped or self.has_other_names
        )

    cdef inline int add_size(self, Py_ssize_t size) except -1:
        self.example_size += size
        if self.example_size > self.schema.limits.max_example_size:
            self.schema.limits.check_example_size(self.example_size)
        return 0

    cdef inline int note_field(self, name) except -1:
        """A model that hashes keeps no names, but must know whether its columns are all it has."""
        if self.schema.n_buckets and not (self.schema.has_other_names or self.reads_table):
            self.has_other_names |= name not in self.schema.column_set
        return 0

    cdef inline bint knows(self, int index) noexcept:
        """A learner may have added to the vocabulary since `begin`, and that does not count."""
        return 0 <= index < self.known.n_features

    cdef inline int renumbered(self, int new_index) noexcept:
        """What a search of `new` gives, as an index among all the features."""
        return new_index + self.known.n_features if new_index >= 0 else new_index
