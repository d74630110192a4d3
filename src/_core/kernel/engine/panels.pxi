"""Dense vectors, in feature-major panels whose SIMD lanes run across vectors.

A panel is evaluated against a whole block of queries while it is in cache.
"""

cdef enum:
    PANEL_BYTES = 512  # of one feature: eight of the widest vectors
    MOST_QUERIES = 12  # at a time, so that their sums stay in the first-level cache


cdef inline Py_ssize_t _panel_slots(const Kernel* kernel) noexcept nogil:
    return PANEL_BYTES // 4 if kernel.loops.itemsize == 4 else PANEL_BYTES // 8


@cython.final
cdef class PanelStore(Store):
    def __cinit__(self):
        self.norms, self.shares_work_in_blocks = Buffer(), True

    cdef int reserve(self, const Kernel* kernel, Py_ssize_t capacity, Py_ssize_t width) except -1:
        capacity = round_up(capacity, _panel_slots(kernel))
        cdef cnp.ndarray array = aligned_zeros(
            self.shape_for(kernel, capacity, width), dtype_of(kernel)
        )
        if self.array is not None:
            array[:len(self.array), :self.width] = self.array
        self.norms.doubles(capacity)
        self.array, self.panels = array, cnp.PyArray_BYTES(array)
        self.capacity, self.width = capacity, width
        return 0

    cdef tuple shape_for(self, const Kernel* kernel, Py_ssize_t capacity, Py_ssize_t width):
        cdef Py_ssize_t n_columns = _panel_slots(kernel)
        return round_up(capacity, n_columns) // n_columns, width, n_columns

    cdef bint adopt(self, const Kernel* kernel, cnp.ndarray array, Py_ssize_t* n_nonzero) except -1:
        """Take panels as they are, and count each slot's values. Is every norm finite?"""
        cdef Py_ssize_t panel, j, n_columns = _panel_slots(kernel)
        self.array, self.panels = array, cnp.PyArray_BYTES(array)
        self.capacity, self.width = array.shape[0] * n_columns, array.shape[1]
        self.norms.doubles(self.capacity)
        for panel in range(array.shape[0]):
            for j, count in enumerate(np.count_nonzero(array[panel], axis=0).tolist()):
                n_nonzero[panel * n_columns + j] = count
        return self._measure(kernel, self.capacity)

    cdef double bytes_for(
        self, const Kernel* kernel, Py_ssize_t capacity, Py_ssize_t width
    ) noexcept nogil:
        return Store.bytes_for(self, kernel, round_up(capacity, _panel_slots(kernel)), width + 1)

    cdef char* _column(self, const Kernel* kernel, Py_ssize_t slot) noexcept nogil:
        cdef Py_ssize_t place = slot * kernel.loops.itemsize
        return self.panels + place // PANEL_BYTES * PANEL_BYTES * self.width + place % PANEL_BYTES

    cdef int put(
        self, const Kernel* kernel, Py_ssize_t slot, Queries queries, Py_ssize_t q
    ) except -1 nogil:
        cdef char* column = self._column(kernel, slot)
        cdef Vector vector = queries.vector(q)
        cdef Py_ssize_t j
        if slot < self.n_written and vector.size < self.width:
            for j in range(self.width):
                if kernel.loops.itemsize == 4:
                    memset(column + j * PANEL_BYTES, 0, 4)
                else:
                    memset(column + j * PANEL_BYTES, 0, 8)
        self.n_written = max(self.n_written, slot + 1)
        kernel.loops.scatter(&vector, column, _panel_slots(kernel))
        kernel.loops.narrow(
            &queries.at(q).squared_norm, 1, <char*>self.norms.data + slot * kernel.loops.itemsize
        )
        return 0

    cdef bint fill(
        self, const Kernel* kernel, const char* rows, Py_ssize_t n_rows, Py_ssize_t* n_nonzero
    ) except -1:
        """Put a C-ordered matrix of the store's width in its first slots. Is every norm finite?"""
        cdef Py_ssize_t itemsize = kernel.loops.itemsize, n_columns = _panel_slots(kernel)
        cdef Py_ssize_t first = 0
        with nogil:
            while first < n_rows:
                kernel.loops.transpose(
                    rows + first * self.width * itemsize, min(n_columns, n_rows - first),
                    self.width, self._column(kernel, first), n_columns, n_nonzero + first,
                )
                first += n_columns
        return self._measure(kernel, n_rows)

    cdef bint _measure(self, const Kernel* kernel, Py_ssize_t n_slots) except -1:
        """Work out the norms of the first slots, and return whether all are finite."""
        cdef Py_ssize_t itemsize = kernel.loops.itemsize, n_columns = _panel_slots(kernel)
        cdef Buffer origin = Buffer()
        cdef Block block = Block(0, 1, 0, 0, NULL, 0)
        cdef Sums job
        with nogil:
            while block.first_slot < n_slots:
                block.n_slots = min(n_columns, n_slots - block.first_slot)
                job = self._job(kernel, block, <char*>self.norms.data + block.first_slot * itemsize)
                job.term, job.n_features = Term.SQUARED_DIFFERENCE, self.width
                job.queries = origin.doubles(self.width)
                kernel.loops.sums(&job)
                block.first_slot += n_columns
        self.n_written = n_slots
        return np.isfinite(copy_to_array(self.norms.data, (n_slots,), dtype_of(kernel))).all()

    cdef int get(
        self, const Kernel* kernel, Py_ssize_t slot, Py_ssize_t width, Row* row, RowStorage storage
    ) except -1 nogil:
        cdef double* values = storage.values.doubles(width)
        to_doubles(kernel, self._column(kernel, slot), width, _panel_slots(kernel), values)
        row[0] = Row(values, NULL, width, False)
        return 0

    cdef int evaluate(self, const Kernel* kernel, Queries queries, Block block) except -1 nogil:
        cdef Py_ssize_t n_columns = _panel_slots(kernel)
        cdef Py_ssize_t first = block.first_slot, stop = first + block.n_slots
        cdef Py_ssize_t start = first & -n_columns
        cdef Block part = block
        cdef bint in_pieces = _is_sparse_block(kernel, queries, block)
        while start < stop:
            part.first_slot = max(start, first)
            part.n_slots = min(start + n_columns, stop) - part.first_slot
            part.out = block.out + part.first_slot - first
            if in_pieces:
                self._evaluate_in_pieces(kernel, queries, part)
            else:
                self._evaluate_in_tiles(kernel, queries, part)
            start += n_columns
        return 0

    cdef Sums _job(self, const Kernel* kernel, Block block, void* sums) noexcept nogil:
        return Sums(
            term=Term.PRODUCT, table=Weights(self._column(kernel, block.first_slot), NULL, 0),
            table_stride=_panel_slots(kernel), n_columns=block.n_slots, queries=NULL, features=NULL,
            features_index_queries=False, n_queries=block.n_queries, n_features=0, query_stride=0,
            out=sums, out_stride=_panel_slots(kernel),
        )

    cdef int _evaluate_in_pieces(
        self, const Kernel* kernel, Queries queries, Block block
    ) except -1 nogil:
        """Skip zeros, taking a few features at a time so that they stay in the nearest cache."""
        cdef void* sums = queries.sums.reserve(block.n_queries * PANEL_BYTES)
        cdef Sums job = self._job(kernel, block, sums)
        cdef const Vector* pieces = queries.in_pieces() + block.first_query
        cdef Py_ssize_t piece
        memset(job.out, 0, block.n_queries * PANEL_BYTES)
        for piece in range(queries.width // PIECE_WIDTH + 1):
            kernel.loops.sparse_products(&job, pieces + piece * queries.count)
        self._finish(kernel, queries, &job, block)
        return 0

    cdef int _evaluate_in_tiles(
        self, const Kernel* kernel, Queries queries, Block block
    ) except -1 nogil:
        cdef Sums job = self._job(kernel, block, queries.sums.reserve(MOST_QUERIES * PANEL_BYTES))
        cdef Py_ssize_t q, stop = block.first_query + block.n_queries
        cdef Vector vector
        job.query_stride = queries.width
        while block.first_query < stop:
            q = block.first_query
            job.term, job.n_queries = term_for(kernel, queries.at(q).squared_norm), 1
            while job.n_queries < min(stop - q, MOST_QUERIES) and job.term == term_for(
                kernel, queries.at(q + job.n_queries).squared_norm
            ):
                job.n_queries += 1
            if job.n_queries == 1 and job.term == Term.PRODUCT:
                vector = queries.vector(q)
                job.queries, job.features = vector.values, vector.indices
                job.n_features = vector.size
            else:
                job.queries, job.features, job.n_features = queries.dense(q), NULL, queries.width
            kernel.loops.sums(&job)
            self._finish(kernel, queries, &job, block)
            block.first_query += job.n_queries
            block.out += job.n_queries * block.stride
        return 0

    cdef void _finish(
        self, const Kernel* kernel, Queries queries, const Sums* job, Block block
    ) noexcept nogil:
        cdef const char* norms = <char*>self.norms.data + block.first_slot * kernel.loops.itemsize
        cdef Py_ssize_t k
        for k in range(job.n_queries):
            finish(
                kernel, job.term, <char*>job.out + k * PANEL_BYTES, norms, block.n_slots,
                queries.offset(block.first_query + k, job.term), block.out + k * block.stride,
            )


cdef bint _is_sparse_block(const Kernel* kernel, Queries queries, Block block) noexcept nogil:
    """Skipping zeros costs over twice as much for each value as a tile does."""
    cdef Py_ssize_t q
    if block.n_queries == 1 or 5 * queries.n_values > 2 * queries.count * queries.width:
        return False
    for q in range(block.first_query, block.first_query + block.n_queries):
        if term_for(kernel, queries.at(q).squared_norm) != Term.PRODUCT:
            return False
    return True
