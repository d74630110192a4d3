cimport cython
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_KIND
from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef extern from "Python.h":
    """
    /* A string that has been a dict key already knows its hash. */
    #define known_hash(text) (((PyASCIIObject *)(text))->hash)

    static inline int same_text(PyObject *a, PyObject *b) {
        Py_ssize_t length = PyUnicode_GET_LENGTH(a), kind = PyUnicode_KIND(a);
        return PyUnicode_CheckExact(b) && length == PyUnicode_GET_LENGTH(b) &&
               kind == PyUnicode_KIND(b) &&
               memcmp(PyUnicode_DATA(a), PyUnicode_DATA(b), length * kind) == 0;
    }
    """
    Py_hash_t known_hash(PyObject* text)
    bint same_text(PyObject* text, PyObject* other)


cdef enum:
    UNKNOWN = -1
    CATEGORY_FIELD = -2  # the name is a field whose values are strings


cdef struct Entry:
    PyObject* name  # NULL in an empty slot; owned by `names` or `fields`
    uint32_t hash
    int32_t index


cdef inline uint32_t spread(uint64_t code) noexcept:
    return (code * 0x9E3779B97F4A7C15ULL) >> 32


@cython.final
cdef class Vocabulary:
    cdef readonly list names
    cdef readonly list fields
    cdef Entry* entries
    cdef uint32_t mask
    cdef Py_ssize_t n_entries, n_fields, n_bytes

    cdef int find(self, name) except -3
    cdef int find_category(self, str field, str value) except -3
    cdef int extend(self, names, fields) except -1
    cdef int truncate(self, Py_ssize_t n_names, Py_ssize_t n_fields) except -1
    cdef int _make_room(self, Py_ssize_t n_more) except -1
    cdef void _insert(self, Entry entry) noexcept
    cdef void _remove(self, PyObject* name, uint32_t code) noexcept

    cdef inline int find_hashed(self, PyObject* text, Py_hash_t text_hash) noexcept:
        """`find` for an exact `str`."""
        cdef uint32_t code = spread(text_hash), slot = code & self.mask
        cdef Entry* entry = &self.entries[slot]
        while entry.name != NULL:
            if entry.name == text or (entry.hash == code and same_text(text, entry.name)):
                return entry.index
            slot = (slot + 1) & self.mask
            entry = &self.entries[slot]
        return UNKNOWN


cdef inline Py_ssize_t bytes_of(name) except -1:
    """What a name costs, at most: its object, its place in the list, and its slots."""
    return 200 + (len(<str>name) * PyUnicode_KIND(name) if type(name) is str else 0)
