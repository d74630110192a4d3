cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from winnowkit._core.data.batch cimport Batch, RowStorage
from winnowkit._core.data.row cimport Row, Rows
from winnowkit._core.runtime.machine cimport high_half_of_product, prefetch
from winnowkit._core.runtime.memory cimport Buffer, Region


cdef extern from "Python.h":
    """
    #define is_ascii(text) (PyUnicode_CheckExact(text) && PyUnicode_IS_COMPACT_ASCII(text))
    #define ascii_data(text) ((const char *)((PyASCIIObject *)(text) + 1))
    """
    bint is_ascii(PyObject* candidate)
    const char* ascii_data(PyObject* text)
    Py_ssize_t text_length "PyUnicode_GET_LENGTH"(PyObject* text)


cdef enum:
    UNKNOWN = -1
    INTEGER_MARK = 0xFF  # comes before an integer's digits, and never occurs in UTF-8
    WORD = 8  # bytes
    NAMES_IN_CACHE = 1 << 13


cdef struct Name:  # UTF-8. It is read by words, so the word before it must be readable too.
    const char* data
    Py_ssize_t size


cdef struct Span:  # a name in a `NameBuffer`, which may move
    Py_ssize_t start, size


cdef struct Slot:
    uint32_t hash
    int32_t number  # the index plus one; 0 in an empty slot


cdef inline Name ascii_name(PyObject* text) noexcept:
    return Name(ascii_data(text), text_length(text))


cdef inline Name name_in(bytes encoded) noexcept:
    return Name(<const char*>encoded, len(encoded))


cdef bytes encode_name(name)
cdef object decode_name(Name name)


cdef inline uint64_t word_before(const char* end) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, end - WORD, WORD)
    return word


cdef inline bint same_bytes(const char* first, const char* second, Py_ssize_t size) noexcept nogil:
    """Up to two words, which may overlap, take no branch."""
    cdef Py_ssize_t head = min(size, <Py_ssize_t>WORD)
    if <size_t>(size - 1) >= 2 * WORD:
        return memcmp(first, second, size) == 0
    return (
        (word_before(first + head) ^ word_before(second + head))
        | (word_before(first + size) ^ word_before(second + size))
    ) >> (64 - 8 * head) == 0


cdef inline uint64_t folded_product(uint64_t a, uint64_t b) noexcept nogil:
    return high_half_of_product(a, b) ^ (a * b)


@cython.final
cdef class NameBuffer:
    cdef Buffer buffer
    cdef char* data  # a word into the buffer
    cdef Py_ssize_t size, capacity

    cdef int _grow(self, Py_ssize_t capacity) except -1 nogil
    cdef int add_characters(self, str text, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef int add_integer(self, number) except -1

    cdef inline char* room(self, Py_ssize_t n_bytes) except NULL nogil:
        """A buffer may be overrun, so there is room for two more words."""
        if self.size + n_bytes > self.capacity:
            self._grow(self.size + n_bytes)
        return self.data + self.size

    cdef inline int add_text(self, str text, Py_ssize_t start, Py_ssize_t stop) except -1:
        if not is_ascii(<PyObject*>text):
            return self.add_characters(text, start, stop)
        if <size_t>(stop - start - 1) >= WORD:
            return self.add_bytes(ascii_data(<PyObject*>text) + start, stop - start)
        cdef uint64_t word = word_before(ascii_data(<PyObject*>text) + stop)
        word >>= 64 - 8 * (stop - start)
        memcpy(self.room(stop - start), &word, WORD)
        self.size += stop - start
        return 0

    cdef inline int add_bytes(self, const char* data, Py_ssize_t size) except -1 nogil:
        memcpy(self.room(size), data, size)
        self.size += size
        return 0

    cdef inline int add_copy(self, Span span) except -1 nogil:
        """Of an earlier part."""
        cdef char* target = self.room(span.size)
        cdef const char* source = self.name(span).data
        cdef uint64_t pair[2]
        cdef Py_ssize_t done = 0
        while done < span.size:
            memcpy(pair, source + done, sizeof(pair))
            memcpy(target + done, pair, sizeof(pair))
            done += sizeof(pair)
        self.size += span.size
        return 0

    cdef inline Span since(self, Py_ssize_t start) noexcept nogil:
        return Span(start, self.size - start)

    cdef inline Name name(self, Span span) noexcept nogil:
        return Name(self.data + span.start, span.size)


cdef inline Py_ssize_t slots_for(Py_ssize_t count) noexcept nogil:
    """A collision costs a mispredicted branch, which matters only while the table is in cache."""
    return 1 + 2 * count + 2 * min(count, <Py_ssize_t>NAMES_IN_CACHE)


cdef inline Py_ssize_t bytes_of_names(Py_ssize_t count, Py_ssize_t text_size) noexcept nogil:
    return text_size + count * sizeof(uint32_t) + slots_for(count) * sizeof(Slot)


@cython.final
cdef class HashTable:
    cdef Region region
    cdef Slot* slots
    cdef Py_ssize_t n_slots
    cdef Py_ssize_t count  # it holds the names before this
    cdef Py_ssize_t n_touched  # slots whose memory has been written to

    cdef inline Slot* first_slot(self, uint32_t hash) noexcept nogil:
        return self.slots + ((<uint64_t>hash * self.n_slots) >> 32)

    cdef inline Slot* next_slot(self, Slot* slot) noexcept nogil:
        return self.slots if slot + 1 == self.slots + self.n_slots else slot + 1


@cython.final
cdef class Vocabulary:
    cdef Region text_region, starts_region
    cdef const char* text  # after a word of zeros
    cdef const uint32_t* starts  # of each name in `text`, and then its end
    cdef HashTable table
    cdef HashTable larger  # None, or the next table, which is being filled
    cdef Py_ssize_t count, n_truncations
    cdef uint64_t seed
    cdef Py_ssize_t n_viewed  # names that `arrays` has given out
    cdef set prefixes  # of the first `n_scanned` names
    cdef Py_ssize_t n_scanned

    cdef int index_of(self, name) except -2
    cdef bint has_part_of(self, field) except -1
    cdef int add(self, Name name) except -1
    cdef int extend(self, names) except -1
    cdef int add_range(self, Vocabulary other, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef int truncate(self, Py_ssize_t count) except -1
    cdef tuple arrays(self, Py_ssize_t count)
    cdef int _append(self, const char* text, Py_ssize_t size, Py_ssize_t count) except -1
    cdef int _index(self) except -1
    cdef bint _fill(self, HashTable table, Py_ssize_t stop) noexcept nogil

    cdef inline bint is_large(self) noexcept nogil:
        return self.count > NAMES_IN_CACHE

    cdef inline Py_ssize_t text_size(self, Py_ssize_t count) noexcept nogil:
        return self.starts[count]

    cdef inline Name name(self, Py_ssize_t index) noexcept nogil:
        return Name(self.text + self.starts[index], self.starts[index + 1] - self.starts[index])

    cdef inline bint is_at(self, Py_ssize_t index, Name name) noexcept nogil:
        cdef Name known = self.name(index)
        return known.size == name.size and same_bytes(known.data, name.data, name.size)

    cdef inline uint32_t hash(self, Name name) noexcept nogil:
        """After wyhash: one wide product for each two words."""
        cdef uint64_t state = self.seed * 0x9E3779B97F4A7C15ULL
        cdef const char* data = name.data
        cdef const char* end = data + name.size
        while end - data > 2 * WORD:
            data += 2 * WORD
            state = folded_product(word_before(data - WORD) ^ self.seed, word_before(data) ^ state)
        cdef Py_ssize_t head = min(end - data, <Py_ssize_t>WORD)
        if head == 0:
            return 0
        state = folded_product(
            (word_before(data + head) >> (64 - 8 * head)) ^ self.seed,
            (word_before(end) >> (64 - 8 * head)) ^ state,
        )
        return ((state ^ name.size) * 0x9E3779B97F4A7C15ULL) >> 32

    cdef inline void guess_all(
        self, const uint32_t* hashes, Py_ssize_t count, int* indices, Rows weights
    ) noexcept nogil:
        """For each hash, find the first name that has it, or UNKNOWN.

        In a large table each step of a search misses the cache, so all take it together, and their
        rows of `weights` are fetched meanwhile.
        """
        cdef Py_ssize_t j
        cdef Slot* slot
        for j in range(count if self.is_large() else 0):
            prefetch(self.table.first_slot(hashes[j]))
        for j in range(count):
            slot = self.table.first_slot(hashes[j])
            while slot.hash != hashes[j] and slot.number:
                slot = self.table.next_slot(slot)
            indices[j] = slot.number - 1
            prefetch(self.starts + indices[j])
        for j in range(count if self.is_large() else 0):
            if indices[j] >= 0:
                prefetch(self.text + self.starts[indices[j]])
                prefetch(self.text + self.starts[indices[j] + 1] - 1)
                prefetch(weights.first + indices[j] * weights.stride)

    cdef inline int find_hashed(self, Name name, uint32_t hash) noexcept nogil:
        cdef Slot* slot = self.table.first_slot(hash)
        while slot.number:
            if slot.hash == hash and self.is_at(slot.number - 1, name):
                return slot.number - 1
            slot = self.table.next_slot(slot)
        return UNKNOWN

    cdef inline int find(self, Name name) noexcept nogil:
        return self.find_hashed(name, self.hash(name))


cdef Vocabulary saved_names(dict state)
cdef Vocabulary restored_names(dict state)
cdef dict names_state(tuple arrays)
cdef dict packed_names(dict state)
cdef list as_list(Vocabulary names)
cdef Vocabulary chosen_names(Vocabulary names, kept)

cdef uint32_t stable_hash(Name name) noexcept nogil
cdef int hash_columns(Row* row, Py_ssize_t n_buckets, RowStorage storage) except -1 nogil


@cython.final
cdef class HashedBatch(Batch):
    cdef Batch raw
    cdef Py_ssize_t n_buckets
