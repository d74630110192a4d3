"""Computes rows of the kernel matrix of a batch, in blocks, rounded to float32."""

cdef enum:
    COLUMNS_PER_CHUNK = 256
    ROWS_PER_BLOCK = 96


cdef int fill_vectors(
    VectorSet vectors, Batch batch, const Py_ssize_t* rows, Py_ssize_t count,
    Interruptible interrupts,
) except -1:
    """Put these rows of a batch in an empty set."""
    cdef Queries queries = Queries()
    cdef RowStorage storage = RowStorage()
    cdef Row row = Row(storage.values.doubles(0), NULL, 0, False)
    cdef Py_ssize_t slot, n_values
    with nogil:
        n_values = count * _mean_nonzeros(vectors, batch, rows, count, queries, storage)
        vectors.make_room(count, n_values)
        for slot in range(count):
            if vectors.kernel.formula != PRECOMPUTED:
                batch.read_distinct(rows[slot], &row, storage)
            vectors.pack(&row, rows[slot], queries)
            vectors.put(slot, queries, 0)
            if slot % 64 == 0:
                interrupts.check()
    return 0


cdef Py_ssize_t _mean_nonzeros(
    VectorSet vectors, Batch batch, const Py_ssize_t* rows, Py_ssize_t count, Queries queries,
    RowStorage storage,
) except -1 nogil:
    """Estimate the non-zero values in a row, from a few of the rows."""
    cdef Py_ssize_t k, total = 0, n_samples = min(count, 16)
    cdef Row row
    for k in range(n_samples):
        batch.read_distinct(rows[k * count // n_samples], &row, storage)
        vectors.pack(&row, -1, queries)
        total += queries.n_values
    return total // max(n_samples, 1)


@cython.final
cdef class KernelMatrix:
    """K(x, z) for all rows x and z of a batch. It never changes, so threads can share it."""

    cdef Batch batch
    cdef VectorSet template  # empty: it has the kernel, the precision and the width

    def __init__(self, Batch batch not None, VectorSet template not None):
        self.batch, self.template = batch, template

    def has_sparse_vectors(self, const Py_ssize_t[::1] rows):
        return self.template.would_be_sparse(
            _mean_nonzeros(self.template, self.batch, &rows[0], len(rows), Queries(), RowStorage())
        )


@cython.final
cdef class _RowBlock:
    """Rows of a batch whose kernel values against `columns` are wanted, and where to put them."""

    cdef Batch batch
    cdef VectorSet columns
    cdef Py_ssize_t count
    cdef Py_ssize_t rows[ROWS_PER_BLOCK]
    cdef float* out[ROWS_PER_BLOCK]
    cdef Queries queries
    cdef RowStorage storage
    cdef Buffer values

    def __cinit__(self, Batch batch, VectorSet columns):
        self.batch, self.columns = batch, columns
        self.queries, self.storage, self.values = Queries(), RowStorage(), Buffer()

    cdef inline void add(self, Py_ssize_t row, float* out) noexcept nogil:
        self.rows[self.count], self.out[self.count] = row, out
        self.count += 1

    cdef int compute(self, Py_ssize_t n_threads) except -1 nogil:
        if n_threads > 1 and self.columns.kernel.formula != CALLABLE:
            with gil:
                run_together([self._part(part, n_threads) for part in range(n_threads)])
            return 0
        cdef const Kernel* kernel = &self.columns.kernel
        self.queries.clear(kernel, self.columns.width)
        self.queries.add_rows(
            kernel, self.batch, Selection(&self.rows[0], 0, self.count), True, self.storage
        )

        # Panels are evaluated a few at a time for all rows, and any other store a row at a time.
        cdef bint by_chunks = self.columns.store.shares_work_in_blocks
        cdef Py_ssize_t q, size = self.columns.n_slots
        cdef Py_ssize_t chunk = COLUMNS_PER_CHUNK if by_chunks else size
        cdef Block block = Block(0, self.count if by_chunks else 1, 0, 0, NULL, chunk + SLOT_GROUP)
        block.out = self.values.doubles(block.n_queries * block.stride)
        while block.first_query < self.count:
            block.n_slots = min(chunk, size - block.first_slot)
            self.columns.evaluate(self.queries, block)
            for q in range(block.n_queries):
                row_loops.to_floats(
                    block.out + q * block.stride, block.n_slots,
                    self.out[block.first_query + q] + block.first_slot,
                )
            block.first_slot += block.n_slots
            if block.first_slot == size:
                block.first_slot, block.first_query = 0, block.first_query + block.n_queries
        return 0

    cdef _RowBlock _part(self, Py_ssize_t part, Py_ssize_t n_parts):
        cdef _RowBlock block = _RowBlock(self.batch, self.columns)
        cdef Py_ssize_t k
        for k in range(self.count * part // n_parts, self.count * (part + 1) // n_parts):
            block.add(self.rows[k], self.out[k])
        return block

    def __call__(self):
        with nogil:
            self.compute(1)
