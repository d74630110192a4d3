"""Feature names, and the index of each.

An open-addressing table: looking a name up is most of the cost of scoring a dict, and this takes
a third of the time of a Python dict. A name such as "city=Oslo" has a second entry, hashed from
its two halves, so that a category is found without building its name.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_READ
from libc.string cimport memcmp

cdef enum:
    SLOTS_PER_ENTRY = 4  # at least; a collision costs a mispredicted branch
    FEWEST_SLOTS = 1024


cdef inline bint _holds(str text, Py_ssize_t start, str part) noexcept:
    cdef int kind = PyUnicode_KIND(text), part_kind = PyUnicode_KIND(part)
    cdef void* data = PyUnicode_DATA(text)
    cdef void* part_data = PyUnicode_DATA(part)
    cdef Py_ssize_t i, length = PyUnicode_GET_LENGTH(part)
    if kind == part_kind:
        return memcmp(<char*>data + start * kind, part_data, length * kind) == 0
    for i in range(length):
        if PyUnicode_READ(kind, data, start + i) != PyUnicode_READ(part_kind, part_data, i):
            return False
    return True


cdef inline bint _names_category(name, str field, str value) except -1:
    cdef Py_ssize_t split = len(field)
    return (
        type(name) is str
        and len(<str>name) == split + 1 + len(value)
        and (<str>name)[split] == "="
        and _holds(<str>name, 0, field)
        and _holds(<str>name, split + 1, value)
    )


cdef inline uint32_t _category_hash(str field, str value) except? 0:
    return spread(<uint64_t>hash(field) * 31 + <uint64_t>hash(value))


cdef inline bint _is_category(name) except -1:
    return type(name) is str and "=" in <str>name


cdef uint32_t _hash_of_halves(str name) except? 0:
    field, _, value = name.partition("=")
    return _category_hash(field, value)


@cython.final
cdef class Vocabulary:
    """Names are exactly `str` or `int`."""

    def __cinit__(self):
        self.names, self.fields = [], []
        self._make_room(1)

    def __dealloc__(self):
        PyMem_Free(self.entries)

    cdef int find(self, name) except -3:
        """The name's index, CATEGORY_FIELD or UNKNOWN."""
        if type(name) is str:
            return self.find_hashed(<PyObject*>name, hash(name))
        cdef uint32_t code = spread(hash(name)), slot = code & self.mask
        cdef Entry* entry = &self.entries[slot]
        while entry.name != NULL:
            if entry.hash == code and <object>entry.name == name:
                return entry.index
            slot = (slot + 1) & self.mask
            entry = &self.entries[slot]
        return UNKNOWN

    cdef int find_category(self, str field, str value) except -3:
        """A shortcut to `find(f"{field}={value}")`. It misses a field that contains "="."""
        cdef uint32_t code = _category_hash(field, value), slot = code & self.mask
        cdef Entry* entry = &self.entries[slot]
        while entry.name != NULL:
            if entry.hash == code and _names_category(<object>entry.name, field, value):
                return entry.index
            slot = (slot + 1) & self.mask
            entry = &self.entries[slot]
        return UNKNOWN

    cdef int extend(self, names, fields) except -1:
        """Add feature names and category fields, none of which is here yet."""
        for name in names:
            self._make_room(2)
            self.names.append(name)
            self.n_bytes += bytes_of(name)
            self._insert(Entry(<PyObject*>name, spread(hash(name)), len(self.names) - 1))
            if _is_category(name):
                self._insert(Entry(<PyObject*>name, _hash_of_halves(name), len(self.names) - 1))
        for name in fields:
            self._make_room(1)
            self.fields.append(name)
            self.n_fields += 1
            self._insert(Entry(<PyObject*>name, spread(hash(name)), CATEGORY_FIELD))
        return 0

    cdef int truncate(self, Py_ssize_t n_names, Py_ssize_t n_fields) except -1:
        for name in self.names[n_names:]:
            self.n_bytes -= bytes_of(name)
            if _is_category(name):
                self._remove(<PyObject*>name, _hash_of_halves(name))
        for name in self.names[n_names:] + self.fields[n_fields:]:
            self._remove(<PyObject*>name, spread(hash(name)))
        del self.names[n_names:]
        del self.fields[n_fields:]
        self.n_fields = len(self.fields)
        return 0

    cdef int _make_room(self, Py_ssize_t n_more) except -1:
        cdef Py_ssize_t slot, n_slots = <Py_ssize_t>self.mask + 1 if self.entries else 0
        if (self.n_entries + n_more) * SLOTS_PER_ENTRY <= n_slots:
            return 0
        cdef Py_ssize_t n_new_slots = max(2 * n_slots, FEWEST_SLOTS)
        cdef Entry* old = self.entries
        cdef Entry* grown = <Entry*>PyMem_Calloc(n_new_slots, sizeof(Entry))
        if grown == NULL:
            raise MemoryError("could not grow the vocabulary")
        self.entries, self.mask, self.n_entries = grown, n_new_slots - 1, 0
        for slot in range(n_slots):
            if old[slot].name != NULL:
                self._insert(old[slot])
        PyMem_Free(old)
        return 0

    cdef void _insert(self, Entry entry) noexcept:
        cdef uint32_t slot = entry.hash & self.mask
        while self.entries[slot].name != NULL:
            slot = (slot + 1) & self.mask
        self.entries[slot] = entry
        self.n_entries += 1

    cdef void _remove(self, PyObject* name, uint32_t code) noexcept:
        cdef uint32_t slot = code & self.mask
        cdef Entry displaced
        while self.entries[slot].name != name or self.entries[slot].hash != code:
            slot = (slot + 1) & self.mask
        self.entries[slot].name = NULL
        self.n_entries -= 1
        # The entries that follow may have probed past this slot, so they are placed again.
        slot = (slot + 1) & self.mask
        while self.entries[slot].name != NULL:
            displaced = self.entries[slot]
            self.entries[slot].name = NULL
            self.n_entries -= 1
            self._insert(displaced)
            slot = (slot + 1) & self.mask
