"""The budget buffer: at most `budget` vectors, in order of arrival.

It has one slot more than that, so a learner can insert first and then choose what to remove.
Removing moves nothing: the slot's coefficients become zero, and the next vector takes its place.
Shrinking all coefficients is the weight table's `shrink`.
"""

cdef Py_ssize_t FEW_NAMES = 1024  # are not worth letting go


@cython.final
cdef class BudgetBuffer(SupportSet):
    def __init__(self, VectorSet vectors, Py_ssize_t budget, bint averaged=False):
        super().__init__(vectors, averaged)
        self.budget, self.links = budget, Buffer()
        self.oldest = self.newest = self.free_slot = NO_SLOT
        vectors.most_slots = min(budget, vectors.most_slots) + 1

    def set_terms(self, VectorArrays vectors not None, coefficients, intercepts):
        require(len(vectors) <= self.budget, "vectors")
        SupportSet.set_terms(self, vectors, coefficients, intercepts)
        self._relink(range(len(vectors)))

    def features_in(self, dict state):
        return [vectors_in(state, self.n_features).used_columns()]

    def pruned(self, dict state, kept):
        """The part of a saved state that changes if only these features are kept."""
        cdef VectorArrays vectors = vectors_in(state, self.n_features).with_columns(kept)
        return vectors.state() | {"n_names_kept": len(kept)}

    def needed_slots(self, dict state):
        """All stay in place. A vector that has lost its coefficients goes in its turn."""
        return np.arange(len(state["vector_origins"]))

    cdef bint has_spare_names(self, Py_ssize_t n_names) noexcept:
        return n_names > max(2 * self.n_names_kept, min(FEW_NAMES, self.limits.max_features // 4))

    cdef Py_ssize_t next_slot(self) noexcept nogil:
        return self.vectors.n_slots if self.free_slot == NO_SLOT else self.free_slot

    cdef Py_ssize_t insert(self, Queries queries, Py_ssize_t q) except -1 nogil:
        self.links.reserve((self.next_slot() + 1) * sizeof(Link))
        cdef Py_ssize_t slot = SupportSet.insert(self, queries, q)
        self.free_slot = NO_SLOT
        self._link(slot)
        return slot

    cdef void _link(self, Py_ssize_t slot) noexcept nogil:
        cdef Link* links = <Link*>self.links.data
        links[slot] = Link(self.newest, NO_SLOT)
        if self.newest == NO_SLOT:
            self.oldest = slot
        else:
            links[self.newest].newer = slot
        self.newest = slot
        self.count += 1

    cdef int _relink(self, order) except -1:
        """Rebuild the list from the slots in use, oldest first."""
        self.links.reserve(self.vectors.n_slots * sizeof(Link))
        self.oldest = self.newest = self.free_slot = NO_SLOT
        self.count = 0
        for slot in order:
            self._link(slot)
        return 0

    cdef void remove(self, Py_ssize_t slot) noexcept nogil:
        """Free a slot. At most one is ever free, so each removal must follow an insertion."""
        cdef Link* links = <Link*>self.links.data
        cdef Link link = links[slot]
        if link.older == NO_SLOT:
            self.oldest = link.newer
        else:
            links[link.older].newer = link.newer
        if link.newer == NO_SLOT:
            self.newest = link.older
        else:
            links[link.newer].older = link.older
        self.table.clear(slot)
        self.free_slot = slot
        self.count -= 1

    cdef void undo_insert(self, Py_ssize_t slot, bint was_new) noexcept nogil:
        """Undo the last insertion, which made a new slot or else took the free one."""
        self.remove(slot)
        if was_new:
            self.free_slot, self.vectors.n_slots, self.table.n_features = NO_SLOT, slot, slot

    cdef object slots_in_use(self):
        cdef Py_ssize_t slot = self.oldest
        slots = []
        while slot != NO_SLOT:
            slots.append(slot)
            slot = self.newer(slot)
        return np.array(slots, np.int64)

    cdef Scorer copy(self):
        cdef BudgetBuffer twin = SupportSet.copy(self)
        twin.budget, twin.count, twin.links = self.budget, self.count, self.links.copy()
        twin.oldest, twin.newest, twin.free_slot = self.oldest, self.newest, self.free_slot
        twin.n_names_kept = self.n_names_kept
        return twin

    cdef object saved_slots(self):
        """All slots in place, since that decides the order of a sum. The free one is zeroed."""
        slots = SupportSet.saved_slots(self)
        return np.where(slots == self.free_slot, NO_SLOT, slots)

    cdef dict state(self):
        own = {"arrival_order": self.slots_in_use(), "n_names_kept": self.n_names_kept}
        return SupportSet.state(self) | own

    cdef int restore(self, dict state, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1:
        SupportSet.restore(self, state, n_features, n_outputs)
        cdef Py_ssize_t n_slots = self.vectors.n_slots
        order = read_indices(state, "arrival_order", (None,), 0, n_slots)
        free = np.setdiff1d(np.arange(n_slots), order)
        require(len(free) == n_slots - len(order) <= 1, "arrival_order")
        require(len(order) <= self.budget, "arrival_order")
        for name in self.table.array_names:
            require(not state[name][1 + free].any(), name)
        self.n_names_kept = read_count(state, "n_names_kept") if "n_names_kept" in state else 0
        self._relink(order.tolist())
        self.free_slot = free[0] if len(free) else NO_SLOT
        return 0
