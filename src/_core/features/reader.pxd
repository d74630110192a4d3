cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t

from winnowkit._core.data.batch cimport RowStorage
from winnowkit._core.data.row cimport Row, Rows
from winnowkit._core.data.values cimport Record
from winnowkit._core.features.schema cimport PendingFeatures, Role, Schema
from winnowkit._core.features.text cimport Tokens
from winnowkit._core.features.vocabulary cimport (
    UNKNOWN, Name, NameBuffer, Span, ascii_data, is_ascii, same_bytes, text_length,
)
from winnowkit._core.runtime.memory cimport Buffer

cdef extern from "Python.h":
    """
    static inline Py_hash_t text_hash(PyObject *text) {
        Py_hash_t known = ((PyASCIIObject *)text)->hash;
        return known != -1 ? known : PyObject_Hash(text);
    }
    """
    bint is_text "PyUnicode_CheckExact"(PyObject* candidate)
    Py_hash_t text_hash(PyObject* text)
    int compare_text "PyUnicode_Compare"(PyObject* first, PyObject* second)

cdef enum:
    LARGE_EXAMPLE = 1 << 15


cdef enum EntryKind:
    NUMBER
    CATEGORY
    DATE  # its place in time
    NO_NUMBER  # a missing value, as NaN
    INDICATOR  # of a missing value
    DERIVED  # a part of a date, or a cross


cdef struct Entry:
    uint32_t start, size  # of its name
    uint32_t path_start, path_size
    EntryKind kind
    int position  # in the row
    int index


cdef inline Span name_span(const Entry* entry) noexcept:
    return Span(entry.start, entry.size)


cdef struct Member:  # the entries of a field that is crossed
    int number  # among the declared fields
    Py_ssize_t start, stop


@cython.final
cdef class Entries:
    cdef PendingFeatures pending
    cdef Schema schema
    cdef NameBuffer names
    cdef Buffer entries, members
    cdef Buffer sets  # parts of the row, as spans
    cdef RowStorage storage  # for the row's values
    cdef Tokens tokens
    cdef Py_ssize_t count, n_members, n_sets, row_size
    cdef Py_ssize_t depth  # of the objects and lists that are being read
    cdef Py_ssize_t n_lists_of_objects  # among those
    cdef bint may_repeat  # the row may have a feature twice

    cdef inline int add_field(self, name, value) except -1
    cdef int add_token(self, str token) except -1
    cdef int add_derived(self, Span name, double value) except -1
    cdef inline int _add_key(self, key) except -1
    cdef inline int _add(self, EntryKind kind, Span name, Span path, double value) except -1
    cdef inline Py_ssize_t _extend(self, Span path, const char* suffix, Py_ssize_t size) except -1
    cdef inline Span marked(self, Span path) noexcept
    cdef object _name_of(self, Span path)
    cdef inline int _add_declared(self, Span path, Role role, value) except -1
    cdef int _note_member(self, int number, Py_ssize_t first) except -1
    cdef int _note_set(self, Py_ssize_t first) except -1
    cdef int _add_value(self, Span path, Role role, value) except -1
    cdef int _add_other(self, Span path, Role role, value) except -1
    cdef int _add_number(self, Span path, Role role, double number, value) except -1
    cdef int _add_string(self, Span path, Role role, str value) except -1
    cdef str _folded(self, str value, Py_ssize_t n_uses)
    cdef int _parse(self, Span path, Role role, str value) except -1
    cdef int _add_missing(self, Span path, Role role) except -1
    cdef Span _timestamp_name(self, Span path) except *
    cdef int _add_date(self, Span path, double seconds, value) except -1
    cdef inline int _add_date_part(
        self, Span date, const char* suffix, Py_ssize_t suffix_size, const char* value,
        Py_ssize_t size,
    ) except -1
    cdef inline bint _is_ignored(self, int number) noexcept
    cdef int _add_text(self, Span path, str value) except -1
    cdef int _add_tokens(self, Span path, Py_ssize_t count, bint is_quoted) except -1
    cdef inline int _go_into(self, Span path, Py_ssize_t list_length) except -1
    cdef int _add_object(self, Span path, Role role, dict fields) except -1
    cdef int _add_list(self, Span path, Role role, given) except -1

    cdef inline void clear(self) noexcept:
        self.names.size = self.count = self.n_members = self.n_sets = self.row_size = 0
        self.depth, self.n_lists_of_objects, self.may_repeat = 0, 0, False

    cdef inline Entry* at(self, Py_ssize_t j) noexcept:
        return <Entry*>self.entries.data + j


cdef inline bint same_text(PyObject* first, PyObject* second) noexcept:
    if not (is_ascii(first) and is_ascii(second)):
        return compare_text(first, second) == 0
    return text_length(first) == text_length(second) and same_bytes(
        ascii_data(first), ascii_data(second), text_length(first)
    )


cdef struct KeySlot:
    PyObject* key  # NULL in an empty slot
    uint32_t hash
    int index


@cython.final
cdef class KeyCache:
    cdef Buffer buffer
    cdef KeySlot* slots
    cdef uint32_t mask
    cdef list keys  # which it keeps alive
    cdef Py_ssize_t n_truncations  # of the vocabulary

    cdef int _start_over(self, Py_ssize_t room) except -1
    cdef int add(self, str key, int index) except -1
    cdef int forget(self, Py_ssize_t n_truncations) except -1

    cdef inline int find(self, PyObject* key) noexcept:
        cdef uint32_t hash = text_hash(key), place = hash & self.mask
        cdef const KeySlot* slot = self.slots + place
        while slot.key != NULL:
            if slot.key == key or (slot.hash == hash and same_text(key, slot.key)):
                return slot.index
            place = (place + 1) & self.mask
            slot = self.slots + place
        return UNKNOWN


cdef struct Cursor:  # a copy of what a loop over plain numbers needs, which can stay in registers
    Py_ssize_t row_size, size_left


@cython.final
cdef class RecordReader:
    cdef PendingFeatures pending
    cdef Schema schema
    cdef Entries entries
    cdef RowStorage storage
    cdef double* values  # of the row, in `storage`
    cdef int* indices
    cdef KeyCache cache
    cdef Rows weights
    cdef Buffer keys, hashes  # of a record that a large model reads
    cdef Py_ssize_t n_settled  # features that no fault in this record can take back
    cdef Buffer factors  # the entries of a cross's two fields
    cdef bint merges_repeats  # adds up the values of an index that a row has twice
    cdef bint learning, finds_at_once, finds_together
    cdef bint has_gaps  # some of `indices` are SKIPPED_NAME

    cdef int read_dict(self, dict x, Row* row) except -1
    cdef int read_record(self, Record x, Row* row) except -1
    cdef int read_tokens(self, x, Row* row) except -1
    cdef dict bucket_names(self)
    cdef inline int _begin(self, Py_ssize_t size) except -1
    cdef inline int _make_room(self, Py_ssize_t n_more) except -1
    cdef inline bint _add_at_once(self, Cursor* cursor, PyObject* name, double value) except -1
    cdef inline Cursor _cursor(self) noexcept
    cdef inline void _catch_up(self, Cursor cursor) noexcept
    cdef int _search(self, str name) except -2
    cdef bint _add_together(self, PyObject** names, Py_ssize_t count, bint are_fields) except -1
    cdef bint _add_numbers(self, dict x) except -1
    cdef inline Cursor _add_field(self, Cursor cursor, name, value, Py_ssize_t n_left) except *
    cdef int _finish(self, Cursor cursor, Row* row) except -1
    cdef int _look_up(self, Py_ssize_t first) except -1
    cdef int _add_name(self, const Entry* entry, Name name) except -1
    cdef int _add_cross(self, const int* members) except -1
    cdef Py_ssize_t _gather(self, int number, Py_ssize_t count) except -1
    cdef int _add_product(self, const Entry* left, const Entry* right, bint is_unordered) except -1


@cython.final
cdef class ExampleReader:
    cdef PendingFeatures pending
    cdef Schema schema
    cdef RecordReader records
    cdef RowStorage storage
    cdef bint is_float32, is_record  # of the last example; a record has names
    cdef object source  # keeps alive what the last row points into

    cdef int read_for(self, Schema schema) except -1
    cdef int read(self, x, Row* row) except -1
    cdef dict bucket_names(self)
    cdef object name_of(self, int feature, dict bucket_names)
    cdef int _mark_missing(self, Row* row) except -1
    cdef inline int _read_any(self, x, Row* row) except -1
    cdef int _read_other(self, x, Row* row) except -1
    cdef int _read_array(self, cnp.ndarray x, Row* row) except -1
    cdef int _read_numbers(self, x, Row* row) except -1
    cdef int _read_sparse(self, x, Row* row) except -1
    cdef int _read_dict(self, dict x, Row* row) except -1
    cdef int _read_columns(self, dict x, Row* row) except -1
    cdef bint _accept_column(self, column) except -1
    cdef int _read_tokens(self, x, Row* row) except -1
    cdef int _array_row(self, Py_ssize_t width, Row* row) except -1

    cdef inline int read_one(self, x, bint learning, bint merges_repeats, Row* row) except -1:
        """Read one example, after forgetting the pending names of earlier ones."""
        self.records.learning, self.records.merges_repeats = learning, merges_repeats
        self.pending.begin()
        return self.read(x, row)


cdef tuple match_columns(frame, PendingFeatures pending, bint learning)
cdef object read_series(x, PendingFeatures pending, bint learning)
