"""Loops whose lanes run across the columns of a feature-major table.

A column is one class's weights, or one support vector. Its result is a single sequential sum, so
it has the same bits for one query or many, whatever the tile's shape, with zeros skipped or not.
Built once for each instruction set and precision.
"""

from cpython.pycapsule cimport PyCapsule_New

from winnowkit._core.simd.loops cimport Sums, Term, TileLoops

include "vector.pxi"

cdef enum:
    TILE_QUERIES = 6
    MOST_VECTORS = 8  # across a tile of one query
    MOST_SUMS = 24


cdef struct Variant:  # constant wherever it is used, so the compiler removes the branches on it
    Term term
    bint averaged


cdef inline vec _accumulate(Term term, vec total, vec x, vec z) noexcept nogil:
    if term == Term.PRODUCT:
        return vec_fma(x, z, total)
    cdef vec difference = vec_sub(x, z)
    if term == Term.SQUARED_DIFFERENCE:
        return vec_fma(difference, difference, total)
    return vec_add(total, vec_abs(difference))


cdef inline void _tile(
    const Sums* job, Variant variant, Py_ssize_t query, Py_ssize_t column,
    int n_queries, int n_vectors,
) noexcept nogil:
    """Compute n_queries by n_vectors sums, all held in registers."""
    cdef const real* queries = <const real*>job.queries + query * job.query_stride
    cdef real* out = <real*>job.out + query * job.out_stride + column
    cdef vec totals[MOST_SUMS]
    cdef vec cells[MOST_VECTORS]
    cdef vec x, lag_scale = vec_splat(job.table.lag_scale)
    cdef Py_ssize_t j, offset
    cdef int q, v

    for q in range(n_queries):
        for v in range(n_vectors):
            totals[q * n_vectors + v] = vec_splat(0)
    for j in range(job.n_features):
        offset = (j if job.features == NULL else job.features[j]) * job.table_stride + column
        for v in range(n_vectors):
            cells[v] = vec_load(<const real*>job.table.latest + offset + v * LANES)
            if variant.averaged:
                cells[v] = vec_averaged(
                    cells[v], vec_load(<const real*>job.table.lag + offset + v * LANES), lag_scale
                )
        for q in range(n_queries):
            x = vec_splat(queries[q * job.query_stride + j])
            for v in range(n_vectors):
                totals[q * n_vectors + v] = _accumulate(
                    variant.term, totals[q * n_vectors + v], x, cells[v]
                )
    for q in range(n_queries):
        for v in range(n_vectors):
            vec_store(out + q * job.out_stride + v * LANES, totals[q * n_vectors + v])


cdef inline void _strip(
    const Sums* job, Variant variant, Py_ssize_t query, int n_queries, int widest
) noexcept nogil:
    """Cover all columns with the widest tiles that fit."""
    cdef Py_ssize_t column = 0, n_vectors = (job.n_columns + LANES - 1) // LANES
    while n_vectors >= widest:
        _tile(job, variant, query, column, n_queries, widest)
        column += widest * LANES
        n_vectors -= widest
    if widest > 4 and n_vectors >= 4:
        _tile(job, variant, query, column, n_queries, 4)
        column += 4 * LANES
        n_vectors -= 4
    if widest > 3 and n_vectors == 3:
        _tile(job, variant, query, column, n_queries, 3)
    elif widest > 2 and n_vectors == 2:
        _tile(job, variant, query, column, n_queries, 2)
    elif n_vectors == 1:
        _tile(job, variant, query, column, n_queries, 1)


cdef inline void _sums(const Sums* job, Variant variant) noexcept nogil:
    cdef Py_ssize_t query = 0
    while query + TILE_QUERIES <= job.n_queries:
        _strip(job, variant, query, TILE_QUERIES, REGISTERS // 8)
        query += TILE_QUERIES
    for query in range(query, job.n_queries):
        _strip(job, variant, query, 1, MOST_VECTORS)


cdef void sums(const Sums* job) noexcept nogil:
    if job.table.lag != NULL:
        _sums(job, Variant(Term.PRODUCT, True))
    elif job.term == Term.PRODUCT:
        _sums(job, Variant(Term.PRODUCT, False))
    elif job.term == Term.SQUARED_DIFFERENCE:
        _sums(job, Variant(Term.SQUARED_DIFFERENCE, False))
    else:
        _sums(job, Variant(Term.ABSOLUTE_DIFFERENCE, False))


cdef TileLoops loops = TileLoops(sums)
table = PyCapsule_New(&loops, NULL, NULL)
