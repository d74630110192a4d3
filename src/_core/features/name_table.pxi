"""Maps names to indices, by open addressing in flat arrays.

Filling a larger hash table would stop a model of millions of names for a long time. So that begins
early, and a few names are placed in it with each one that is added.
"""

cdef enum:
    TOUCHED_PER_ADDED = 128  # slots
    PLACED_PER_ADDED = 8  # names
    PLACED_TOGETHER = 16  # so that their cache misses overlap
    MOST_PREFIXES = 100  # of one name, as many as there can be levels of nesting


# From Python's own secret, so that nobody can choose words that collide. It affects no result.
cdef uint64_t SEED = <Py_hash_t>hash("winnowkit")


@cython.final
cdef class HashTable:
    def __cinit__(self, Region region):
        self.region, self.slots = region, <Slot*>region.data
        self.n_slots = region.size // sizeof(Slot)


cdef HashTable _empty_table(Py_ssize_t n_names):
    return HashTable(Region(slots_for(n_names) * sizeof(Slot)))


@cython.final
cdef class Vocabulary:
    """A list of different names, each of them a `str` or an `int`."""

    def __cinit__(self):
        self.text_region, self.starts_region = Region(WORD), Region(sizeof(uint32_t))
        self.table, self.seed = _empty_table(0), SEED
        self._append(NULL, 0, 0)

    cdef int index_of(self, name) except -2:
        if is_ascii(<PyObject*>name):
            return self.find(ascii_name(<PyObject*>name))
        encoded = encode_name(name)
        return self.find(name_in(encoded))

    cdef bint has_part_of(self, field) except -1:
        """Whether a name such as "city=Oslo", "city.size" or "city[0]" is here."""
        cdef Py_ssize_t index, count = self.count
        cdef Py_ssize_t start = self.n_scanned
        cdef set prefixes = self.prefixes if start else set()
        for index in range(start, count):
            _add_prefixes(prefixes, self.name(index))
        self.prefixes = prefixes
        self.n_scanned = count
        return encode_name(str(field)) in prefixes

    cdef int add(self, Name name) except -1:
        """Add a name that is not here yet, and return its index."""
        self._append(name.data, name.size, 1)
        self._index()
        return self.count - 1

    cdef int extend(self, names) except -1:
        for name in names:
            encoded = encode_name(name)
            self.add(name_in(encoded))
        return 0

    cdef int add_range(self, Vocabulary other, Py_ssize_t start, Py_ssize_t stop) except -1:
        cdef Py_ssize_t index
        cdef Name name
        for index in range(start, stop):
            name = other.name(index)
            self._append(name.data, name.size, 1)
        return self._index()

    cdef int _append(self, const char* text, Py_ssize_t size, Py_ssize_t count) except -1:
        """Add one name, or none, to the arrays alone."""
        cdef uint32_t* starts = <uint32_t*>self.starts_region.reserve(
            (self.count + count + 1) * sizeof(uint32_t)
        )
        self.starts = starts
        cdef Py_ssize_t end = starts[self.count] + size
        if end > UINT32_MAX:
            raise _too_long()
        self.text = self.text_region.reserve(WORD + end) + WORD
        if size:
            memcpy(<char*>self.text + starts[self.count], text, size)
        self.count += count
        starts[self.count] = end
        return 0

    cdef int _index(self) except -1:
        """Put the appended names in the table."""
        cdef Py_ssize_t n_added = self.count - self.table.count
        if self.larger is None and slots_for(self.count) > self.table.n_slots:
            self.larger = _empty_table(self.count + self.count // 2 + 2)
        if self.larger is not None and n_added:
            # A table can be fuller than it should be for a while, but only a little.
            is_due = not self.is_large() or 8 * self.count > 5 * self.table.n_slots
            if slots_for(self.count) > self.larger.n_slots:
                self.larger = _empty_table(self.count + self.count // 2)
            if is_due or _touch(self.larger, TOUCHED_PER_ADDED * n_added):
                n_placed = self.larger.count + PLACED_PER_ADDED * n_added
                self._fill(self.larger, self.count if is_due else min(n_placed, self.count))
            if self.larger.count == self.count:
                self.table, self.larger = self.larger, None
        self._fill(self.table, self.count)
        return 0

    cdef bint _fill(self, HashTable table, Py_ssize_t stop) noexcept nogil:
        """Place the names up to `stop`, and return whether they all differ."""
        cdef uint32_t hashes[PLACED_TOGETHER]
        cdef Py_ssize_t j, count
        cdef Slot* slot
        while table.count < stop:
            count = min(stop - table.count, <Py_ssize_t>PLACED_TOGETHER)
            for j in range(count):
                hashes[j] = self.hash(self.name(table.count + j))
                prefetch(table.first_slot(hashes[j]))
            for j in range(count):
                slot = table.first_slot(hashes[j])
                while slot.number:
                    if slot.hash == hashes[j]:
                        if self.is_at(slot.number - 1, self.name(table.count)):
                            return False
                    slot = table.next_slot(slot)
                table.count += 1
                slot[0] = Slot(hashes[j], table.count)
        return True

    cdef int truncate(self, Py_ssize_t count) except -1:
        if count >= self.count:
            return 0
        if count < self.n_scanned:
            self.prefixes, self.n_scanned = None, 0
        if self.larger is not None and self.larger.count > count:
            self.larger = None
        while self.table.count > count:
            self.table.count -= 1
            _remove(self.table, self.hash(self.name(self.table.count)), self.table.count)
        self.count, self.n_truncations = count, self.n_truncations + 1
        if count < self.n_viewed:  # later names would overwrite what a saved state is reading
            self.text_region = _copy(self.text_region)
            self.starts_region, self.n_viewed = _copy(self.starts_region), 0
            self._append(NULL, 0, 0)
        return 0

    cdef tuple arrays(self, Py_ssize_t count):
        """Views of the text and the starts of the first names. They never change."""
        self.n_viewed = max(self.n_viewed, count)
        return (
            self.text_region.view((WORD + self.starts[count],), np.uint8),
            self.starts_region.view((count + 1,), np.uint32),
        )


cdef bint _touch(HashTable table, Py_ssize_t n_slots) noexcept nogil:
    """Write to more of an empty table, and return whether all of it had been written to already.

    Names go anywhere in it, so the first few would have the system clear every page at once.
    """
    n_slots = min(n_slots, table.n_slots - table.n_touched)
    memset(table.slots + table.n_touched, 0, n_slots * sizeof(Slot))
    table.n_touched += n_slots
    return n_slots == 0


cdef Region _copy(Region region):
    cdef Region twin = Region(region.size)
    memcpy(twin.data, region.data, region.size)
    return twin


cdef void _remove(HashTable table, uint32_t hash, Py_ssize_t index) noexcept nogil:
    cdef Slot* slot = table.first_slot(hash)
    cdef Slot* place
    cdef Slot displaced
    while slot.number != index + 1:
        slot = table.next_slot(slot)
    slot.number = 0
    # The names that follow may have probed past this slot, so they are placed again.
    slot = table.next_slot(slot)
    while slot.number:
        displaced, slot.number = slot[0], 0
        place = table.first_slot(displaced.hash)
        while place.number:
            place = table.next_slot(place)
        place[0] = displaced
        slot = table.next_slot(slot)


cdef int _add_prefixes(set prefixes, Name name) except -1:
    cdef Py_ssize_t i, count = 0
    for i in range(name.size):
        if name.data[i] in b"=.[":
            prefixes.add(name.data[:i])
            count += 1
            if name.data[i] == c'=' or count == MOST_PREFIXES:
                break
    return 0
