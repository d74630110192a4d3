"""Maps names to indices, by open addressing in flat arrays."""

cdef enum:
    FEWEST_SLOTS = 16
    MOST_PREFIXES = 100  # of one name, as many as there can be levels of nesting


# From Python's own secret, so that nobody can choose words that collide. It affects no result.
cdef uint64_t SEED = <Py_hash_t>hash("winnowkit")


cdef inline Py_ssize_t _slots_for(Py_ssize_t count) noexcept nogil:
    """A collision costs a mispredicted branch, which matters only while the table is in cache."""
    return max(2 * count, min(4 * count, <Py_ssize_t>SLOTS_IN_CACHE))


@cython.final
cdef class Vocabulary:
    """A list of different names, each of them a `str` or an `int`."""

    def __cinit__(self):
        self.text, self.starts, self.prefixes, self.seed = NameBuffer(), Buffer(), set(), SEED
        self.starts.ints(1)[0] = 0
        self._make_room(1)

    def __dealloc__(self):
        PyMem_RawFree(self.slots)

    cdef list as_list(self):
        cdef Py_ssize_t index
        return [decode_name(self.name(index)) for index in range(self.count)]

    cdef int index_of(self, name) except -2:
        if is_ascii(<PyObject*>name):
            return self.find(ascii_name(<PyObject*>name))
        encoded = encode_name(name)
        return self.find(name_in(encoded))

    cdef bint has_part_of(self, field) except -1:
        """Whether a name such as "city=Oslo", "city.size" or "city[0]" is here."""
        cdef Py_ssize_t index, count = self.count
        for index in range(self.n_scanned, count):
            _add_prefixes(self.prefixes, self.name(index))
        self.n_scanned = count
        return encode_name(str(field)) in self.prefixes

    cdef int add(self, Name name) except -1:
        """Add a name that is not here yet, and return its index."""
        self._make_room(self.count + 1)
        cdef uint32_t* starts = <uint32_t*>self.starts.ints(self.count + 2)
        self.text.add_bytes(name.data, name.size)
        self.count += 1
        starts[self.count] = self.text.size
        self._insert(Slot(self.hash(name), self.count))
        return self.count - 1

    cdef int extend(self, names) except -1:
        self._make_room(self.count + len(names))
        for name in names:
            encoded = encode_name(name)
            self.add(name_in(encoded))
        return 0

    cdef int add_all(self, Vocabulary other) except -1:
        cdef Py_ssize_t index
        self._make_room(self.count + other.count)
        for index in range(other.count):
            self.add(other.name(index))
        return 0

    cdef int truncate(self, Py_ssize_t count) except -1:
        if count < self.n_scanned:
            self.prefixes, self.n_scanned = set(), 0
        self.n_truncations += count < self.count
        while self.count > count:
            self.count -= 1
            self._remove(self.count)
        self.text.size = (<uint32_t*>self.starts.data)[self.count]
        return 0

    cdef int _make_room(self, Py_ssize_t count) except -1:
        cdef Py_ssize_t place, n_old = self.n_slots
        if _slots_for(count) <= n_old:
            return 0
        cdef Py_ssize_t n_new = max(_slots_for(count), 2 * n_old, <Py_ssize_t>FEWEST_SLOTS)
        cdef Slot* old = self.slots
        self.slots = <Slot*>allocate(n_new * sizeof(Slot))
        self.n_slots = n_new
        for place in range(n_old):
            if old[place].number:
                self._insert(old[place])
        PyMem_RawFree(old)
        return 0

    cdef void _insert(self, Slot slot) noexcept nogil:
        cdef Slot* place = self.first_slot(slot.hash)
        while place.number:
            place = self.next_slot(place)
        place[0] = slot

    cdef void _remove(self, Py_ssize_t index) noexcept nogil:
        cdef Slot* place = self.first_slot(self.hash(self.name(index)))
        cdef Slot displaced
        while place.number != index + 1:
            place = self.next_slot(place)
        place.number = 0
        # The names that follow may have probed past this slot, so they are placed again.
        place = self.next_slot(place)
        while place.number:
            displaced, place.number = place[0], 0
            self._insert(displaced)
            place = self.next_slot(place)


cdef int _add_prefixes(set prefixes, Name name) except -1:
    cdef Py_ssize_t i, count = 0
    for i in range(name.size):
        if name.data[i] in b"=.[":
            prefixes.add(name.data[:i])
            count += 1
            if name.data[i] == c'=' or count == MOST_PREFIXES:
                break
    return 0
