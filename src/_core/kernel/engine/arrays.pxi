"""A set of vectors as plain arrays: a dense matrix, or the three arrays of a CSR matrix."""

cdef Py_ssize_t ENTRIES_PER_SAVED_VALUE = 4
cdef Py_ssize_t FEWEST_SLOTS_TO_PACK = 256


@cython.final
cdef class VectorArrays:
    """`values` is a matrix, unless there are `indices` (int32) and `starts` (int64).

    `origins` (int64) has each vector's row in the batch that was given to `fit`, or -1.
    """

    def __init__(self, values, origins, Py_ssize_t width, indices=None, starts=None):
        self.values, self.origins, self.width = values, origins, width
        self.indices, self.starts = indices, starts

    def __len__(self):
        return len(self.origins)

    @property
    def is_wide_and_sparse(self):
        return is_wide_and_sparse(len(self), self.width, self.values.size)

    def dense(self):
        if self.starts is None:
            return self.values
        matrix = np.zeros((len(self), self.width), self.values.dtype)
        matrix[self.rows_of_values(), self.indices] = self.values
        return matrix

    def rows_of_values(self):
        """The row of each value of a CSR matrix."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def weighted_sums(self, weights):
        """A sum of the vectors for each column of weights."""
        if self.starts is None:
            return weights.T @ self.values
        rows = self.rows_of_values()
        return np.array(
            [np.bincount(self.indices, w[rows] * self.values, self.width) for w in weights.T]
        )

    def used_columns(self):
        return np.flatnonzero(self.values.any(axis=0)) if self.starts is None else self.indices

    def with_rows(self, rows):
        if self.starts is None:
            return VectorArrays(self.values[rows], self.origins[rows], self.width)
        kept = np.isin(self.rows_of_values(), rows)
        starts = np.append(0, np.cumsum(np.diff(self.starts)[rows])).astype(np.int64)
        return VectorArrays(
            self.values[kept], self.origins[rows], self.width, self.indices[kept], starts
        )

    def with_columns(self, columns):
        """`columns` is sorted, and has all that are used."""
        if self.starts is None:
            return VectorArrays(self.values[:, columns], self.origins, len(columns))
        indices = np.searchsorted(columns, self.indices).astype(np.int32)
        return VectorArrays(self.values, self.origins, len(columns), indices, self.starts)

    cdef dict state(self):
        state = {"vectors": self.values, "vector_origins": self.origins}
        if self.starts is not None:
            state.update(vector_indices=self.indices, vector_starts=self.starts)
        return state


cdef VectorArrays vectors_in(dict state, Py_ssize_t width):
    """Those of a state that is known to be sound."""
    sparse = state.get("vector_indices"), state.get("vector_starts")
    return VectorArrays(state["vectors"], state["vector_origins"], width, *sparse)


cdef VectorArrays export_vectors(VectorSet vectors, slots):
    """The vectors in these slots, in whichever form is smaller. Slot -1 is a row of zeros."""
    cdef Queries queries = Queries()
    cdef RowStorage storage = RowStorage()
    cdef Py_ssize_t i, n_rows = len(slots), itemsize = vectors.kernel.loops.itemsize
    cdef cnp.ndarray slot_array = np.ascontiguousarray(slots, np.int64)
    cdef cnp.ndarray starts = np.zeros(n_rows + 1, np.int64)
    cdef cnp.ndarray origins = np.full(n_rows, -1, np.int64)
    cdef cnp.int64_t* slot = <cnp.int64_t*>cnp.PyArray_DATA(slot_array)
    cdef cnp.int64_t* start = <cnp.int64_t*>cnp.PyArray_DATA(starts)
    for i in range(n_rows):
        start[i + 1] = start[i] + (vectors.at(slot[i]).n_values if slot[i] >= 0 else 0)
        if slot[i] >= 0:
            (<cnp.int64_t*>cnp.PyArray_DATA(origins))[i] = vectors.at(slot[i]).origin

    cdef bint dense = <double>n_rows * vectors.width <= ENTRIES_PER_SAVED_VALUE * start[n_rows]
    shape = [n_rows, vectors.width] if dense else [start[n_rows]]
    cdef cnp.ndarray values = np.zeros(shape, dtype_of(&vectors.kernel))
    cdef cnp.ndarray indices = np.zeros(0 if dense else start[n_rows], np.int32)
    cdef Vector vector
    cdef Row row
    with nogil:
        for i in range(n_rows):
            if slot[i] < 0:
                continue
            vectors.get(slot[i], &row, storage)
            if dense and row.indices == NULL:
                vectors.kernel.loops.narrow(row.values, row.size, cnp.PyArray_GETPTR2(values, i, 0))
                continue
            vectors.pack(&row, -1, queries)
            vector = queries.vector(0)
            if dense:
                vectors.kernel.loops.scatter(&vector, cnp.PyArray_GETPTR2(values, i, 0), 1)
            elif vector.size:
                memcpy(cnp.PyArray_GETPTR1(values, start[i]), vector.values, vector.size * itemsize)
                memcpy(cnp.PyArray_GETPTR1(indices, start[i]), vector.indices, vector.size * 4)
    if dense:
        return VectorArrays(values, origins, vectors.width)
    return VectorArrays(values, origins, vectors.width, indices, starts)


cdef dict with_panels(VectorSet vectors, dict state):
    """The same state, with dense vectors in panels if there are enough to fill some."""
    cdef VectorSet fresh = vectors.blank()
    if len(state["vector_origins"]) < FEWEST_SLOTS_TO_PACK:
        return state
    fresh.limits = LimitChecker()
    import_vectors(fresh, state)
    if type(fresh.store) is not PanelStore:
        return state
    replaced = "vectors", "vector_indices", "vector_starts"
    others = {key: value for key, value in state.items() if key not in replaced}
    return others | {"vector_panels": (<PanelStore>fresh.store).array}


cdef int import_vectors(VectorSet vectors, dict state) except -1:
    """Fill an empty set, which has its width and gamma."""
    cdef cnp.ndarray origins = read_indices(state, "vector_origins", (None,), -1, 2**62)
    cdef Py_ssize_t slot, n_slots = len(origins)
    require(n_slots <= vectors.most_slots, "vector_origins")
    if "vector_panels" in state:
        return _adopt_panels(vectors, state, origins)
    vectors.set_float32(read_value(state, "vectors", np.ndarray).dtype == np.float32)
    values = state["vectors"]
    require(values.dtype == dtype_of(&vectors.kernel), "vectors")
    cdef Batch batch
    if "vector_starts" in state:
        batch = SparseBatch(SimpleNamespace(
            format="csr",
            shape=(n_slots, vectors.width),
            data=values,
            indices=read_array(state, "vector_indices", np.int32, (None,)),
            indptr=read_array(state, "vector_starts", np.int64, (n_slots + 1,)),
        ))
    else:
        require(values.shape == (n_slots, vectors.width), "vectors")
        batch = DenseBatch(values)
        vectors.make_room(n_slots, batch.n_values)
        if type(vectors.store) is PanelStore and not vectors.normalized and n_slots:
            return _fill_panels(vectors, np.require(values, requirements=["C", "A"]), origins)

    cdef Queries queries = Queries()
    cdef RowStorage storage = RowStorage()
    cdef Row row
    cdef bint finite = True
    with nogil:
        vectors.make_room(n_slots, batch.n_values)
        for slot in range(n_slots):
            batch.read_distinct(slot, &row, storage)
            vectors.pack(&row, (<cnp.int64_t*>cnp.PyArray_DATA(origins))[slot], queries)
            finite = finite and isfinite(queries.at(0).squared_norm)
            vectors.put(slot, queries, 0)
    return require(finite, "vectors")


cdef int _fill_panels(VectorSet vectors, cnp.ndarray matrix, cnp.ndarray origins) except -1:
    """Store a whole matrix at once, which is faster than putting its rows one by one."""
    cdef Buffer counts = Buffer()
    cdef Py_ssize_t n_slots = len(matrix)
    cdef Py_ssize_t* n_nonzero = counts.sizes(n_slots)
    cdef const char* rows = cnp.PyArray_BYTES(matrix)
    require((<PanelStore>vectors.store).fill(&vectors.kernel, rows, n_slots, n_nonzero), "vectors")
    return _note_slots(vectors, origins, n_nonzero)


cdef int _adopt_panels(VectorSet vectors, dict state, cnp.ndarray origins) except -1:
    """Score a snapshot's vectors where they lie. Only a snapshot never writes to them."""
    cdef PanelStore store = PanelStore()
    cdef Buffer counts = Buffer()
    require(state.get("frozen") is True and type(vectors.store) is PanelStore, "vector_panels")
    vectors.set_float32(read_value(state, "vector_panels", np.ndarray).dtype == np.float32)
    shape = store.shape_for(&vectors.kernel, len(origins), vectors.width)
    panels = read_array(state, "vector_panels", dtype_of(&vectors.kernel), shape, INFINITY)
    cdef Py_ssize_t* n_nonzero = counts.sizes(shape[0] * shape[2])
    require(store.adopt(&vectors.kernel, panels, n_nonzero), "vector_panels")
    vectors.store = store
    vectors.info.reserve(store.capacity * sizeof(SlotInfo))
    vectors.factors.doubles(store.capacity if vectors.normalized else 0)
    _note_slots(vectors, origins, n_nonzero)
    return vectors.set_gamma(vectors.kernel.gamma, Queries(), RowStorage())


cdef int _note_slots(
    VectorSet vectors, cnp.ndarray origins, const Py_ssize_t* n_nonzero
) except -1:
    cdef Py_ssize_t slot
    vectors.n_slots = len(origins)
    for slot in range(vectors.n_slots):
        vectors.at(slot).origin = (<cnp.int64_t*>cnp.PyArray_DATA(origins))[slot]
        vectors.at(slot).n_values = n_nonzero[slot]
        vectors.n_values += n_nonzero[slot]
    return 0
