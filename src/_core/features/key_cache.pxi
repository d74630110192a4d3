"""Remembers the features of the strings that a reader has met.

A record's keys are often the very objects that the last record had, and come with their hash.
Finding one here takes half the time of searching for its bytes.
"""

cdef enum:
    FEWEST_KEYS = 4
    SLOTS_PER_KEY = 4


@cython.final
cdef class KeyCache:
    def __cinit__(self):
        self._start_over(FEWEST_KEYS)

    cdef int _start_over(self, Py_ssize_t room) except -1:
        cdef Buffer buffer = Buffer()
        self.slots = <KeySlot*>buffer.reserve(room * SLOTS_PER_KEY * sizeof(KeySlot))
        self.buffer, self.keys, self.mask = buffer, [], room * SLOTS_PER_KEY - 1
        return 0

    cdef int add(self, str key, int index) except -1:
        cdef Py_ssize_t n_slots = self.mask + 1
        if len(self.keys) * SLOTS_PER_KEY == n_slots:
            if len(self.keys) == NAMES_IN_CACHE:
                return 0
            self._start_over(2 * len(self.keys))
        self.keys.append(key)
        cdef uint32_t hash = text_hash(<PyObject*>key), place = hash & self.mask
        while self.slots[place].key != NULL:
            place = (place + 1) & self.mask
        self.slots[place] = KeySlot(<PyObject*>key, hash, index)
        return 0

    cdef int forget(self, Py_ssize_t n_truncations) except -1:
        """If names were taken back, their indices may now be those of others."""
        self.n_truncations = n_truncations
        if self.keys:
            memset(self.slots, 0, (self.mask + 1) * sizeof(KeySlot))
            self.keys.clear()
        return 0
