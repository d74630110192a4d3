cimport cython
cimport numpy as cnp
from libc.stdint cimport uint32_t, uint64_t

from winnowkit._core.data.batch cimport RowStorage
from winnowkit._core.data.row cimport Row, Rows
from winnowkit._core.features.moments cimport FeatureIndex
from winnowkit._core.features.vocabulary cimport UNKNOWN, Name, Vocabulary
from winnowkit._core.runtime.limits cimport LimitChecker
from winnowkit._core.runtime.locks cimport Lock
from winnowkit._core.runtime.machine cimport prefetch
from winnowkit._core.runtime.memory cimport Buffer


cdef bytes MISSING_SUFFIX, TIMESTAMP_SUFFIX


cdef enum Kind:
    UNDECIDED
    POSITIONAL
    NAMED


cdef struct SchemaSize:  # how much a schema holds, or would with its pending features
    Py_ssize_t n_features, n_fields
    Py_ssize_t n_skipped  # names, for want of room
    bint has_other_names  # as in the schema


cdef enum Role:  # what `Features` says that a field holds
    ANYTHING
    TEXT
    CATEGORIES
    DATES
    NUMBERS
    IGNORED


cdef struct Declaration:
    Role role
    bint is_crossed


cdef inline uint64_t filter_bit(Name path) noexcept:
    cdef unsigned char last = path.data[path.size - 1] if path.size else 0
    return <uint64_t>1 << ((path.size + 7 * last) & 63)


@cython.final
cdef class DeclaredFields:
    cdef Vocabulary paths
    cdef Buffer declarations  # one for each path
    cdef uint64_t filter  # has each path's `filter_bit`, and so rules most other names out
    cdef Buffer crosses  # pairs of numbers of paths
    cdef Py_ssize_t n_crosses
    cdef dict roles  # by path
    cdef frozenset crossed
    cdef frozenset needed  # the paths that a table must have
    cdef bint needs_names

    cdef int _number(self, field) except -1

    cdef inline int find(self, Name path) noexcept:
        return self.paths.find(path) if self.filter & filter_bit(path) else UNKNOWN

    cdef inline Declaration at(self, int number) noexcept:
        return (<Declaration*>self.declarations.data)[number]

    cdef inline Role role_of(self, column) except *:
        return self.roles.get(str(column), ANYTHING) if self.roles else ANYTHING


@cython.final
cdef class Schema:
    cdef str learner_name
    cdef Kind kind
    cdef Py_ssize_t width
    cdef Vocabulary vocabulary  # None unless named
    cdef Vocabulary fields  # that have had categories
    cdef bint has_indicators  # of missing values, among its names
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
    cdef object features
    cdef DeclaredFields declared
    cdef tuple categorical_columns, date_columns  # by their types in the first table
    cdef bint is_version_1  # it goes on reading as that release did
    cdef readonly bint reads_events  # nested values, dates, and missing values as features
    cdef bint folds_categories
    cdef int longest_ngram, shortest_char_ngram, longest_char_ngram
    cdef Py_ssize_t n_buckets  # 0 unless names are hashed

    cdef int become_named(self) except -1
    cdef int declare_fields(self, features) except -1
    cdef int accept_array(self, Py_ssize_t width) except -1
    cdef int set_columns(self, tuple columns) except -1
    cdef int declare(self, Py_ssize_t width, list columns) except -1
    cdef Py_ssize_t n_bytes(self) noexcept
    cdef dict state(self)
    cdef int restore(self, dict state) except -1

    cdef inline bint keeps_names(self) noexcept:
        return self.kind == NAMED and not self.n_buckets

    cdef inline bint marks_missing(self, bint learning) noexcept:
        """Whether a NaN in a row of numbers may need an indicator."""
        return self.has_indicators or (learning and self.reads_events and self.keeps_names())

    cdef inline bint always_marks_missing(self) noexcept nogil:
        """Whether, in the rows that it learns from, an indicator follows every NaN."""
        cdef bint may_lose_names = self.n_buckets > 0 or self.limits.skips_new_names
        return self.kind == NAMED and self.reads_events and not may_lose_names

    cdef inline SchemaSize size(self) noexcept:
        cdef Py_ssize_t n_fields = self.fields.count if self.kind == NAMED else 0
        return SchemaSize(self.width, n_fields, 0, self.has_other_names)


cdef cnp.ndarray unless_identity(list indices)


cdef enum:
    SKIPPED_NAME = 0x7FFFFFFF  # the index of a name that there is no room for


@cython.final
cdef class PendingFeatures:
    cdef Schema schema
    cdef SchemaSize known  # the schema as it was at `begin`
    cdef Vocabulary new, new_fields  # None until there is one
    cdef Py_ssize_t n_new_names, n_new_fields
    cdef Py_ssize_t n_staged  # of the new names, that are in the schema's vocabulary already
    cdef Py_ssize_t widest  # row so far, if the width is open
    cdef Py_ssize_t n_skipped
    cdef bint dropped_missing  # a missing value, of a field that was not known yet
    cdef tuple old_columns, new_columns  # None unless a frame brought new columns
    cdef Py_ssize_t n_columns  # of the table, or the row of one, that is being read; otherwise 0
    cdef bint reads_table, in_stream, has_other_names, is_committed
    cdef Py_ssize_t example_size  # so far, as `Limits` counts it

    cdef int begin(self) except -1
    cdef SchemaSize schema_size(self) noexcept
    cdef int forget_since(self, SchemaSize schema_size) except -1
    cdef int stage(self, Lock state_lock) except -1
    cdef int unstage(self) except -1
    cdef int commit(self) except -1
    cdef int retract(self, SchemaSize schema_size, bint keeps_columns) except -1
    cdef Py_ssize_t new_bytes(self) except -1
    cdef object name_of(self, int index)
    cdef bint accept_array(self, Py_ssize_t width) except -1
    cdef int index_of(self, name) except -2
    cdef bint has_field(self, Name field) noexcept
    cdef int timestamp_of(self, Name field) except -2
    cdef int add_name(self, Name name) except -1
    cdef int add_number(self, Name name) except -1
    cdef int add_category(self, Name name, Name field) except -1
    cdef int add_date(self, Name name, Name field) except -1
    cdef int number_index(self, name) except -1
    cdef int check_type(self, Name field, str now) except -1

    cdef inline bint is_large(self) noexcept:
        return self.schema.vocabulary.is_large() or (self.n_new_names and self.new.is_large())

    cdef inline void guess_all(
        self, const uint32_t* hashes, Py_ssize_t count, int* indices, Rows weights
    ) noexcept:
        """See `Vocabulary.guess_all`. Each guess must then go to `confirm`."""
        cdef Py_ssize_t j
        for j in range(count if self.n_new_names else 0):
            prefetch(self.new.table.first_slot(hashes[j]))
        self.schema.vocabulary.guess_all(hashes, count, indices, weights)

    cdef inline int confirm(self, int guess, Name name, uint32_t hash) noexcept:
        if self.knows(guess) and self.schema.vocabulary.is_at(guess, name):
            return guess
        return self.find_hashed(name, hash)

    cdef inline int find_hashed(self, Name name, uint32_t hash) noexcept:
        """Among the known names and the new."""
        cdef int index = self.schema.vocabulary.find_hashed(name, hash)
        if self.knows(index):
            return index
        index = self.new.find_hashed(name, hash) if self.n_new_names else UNKNOWN
        return index + self.known.n_features if index >= 0 else UNKNOWN

    cdef inline int find(self, Name name) noexcept:
        return self.find_hashed(name, self.schema.vocabulary.hash(name))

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


@cython.final
cdef class Indicators:
    cdef PendingFeatures pending
    cdef FeatureIndex index  # of the features that have one
    cdef Buffer numbers  # of their indicators

    cdef int find_for(self, const Row* row, bint learning) except -1
    cdef int look_up(self, int feature, bint learning) except -1
    cdef int insert(self, Row* row, RowStorage storage) except -1 nogil
