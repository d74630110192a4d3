# The contract between the vector loops and their callers.

from libc.stdint cimport uint64_t

from winnowkit._core.data.row cimport RawRow, Row


cdef enum:
    # Arrays that the loops read or write whole vectors of have this many spare bytes.
    VECTOR_BYTES = 64
    TILE_ROWS = 6  # `sums` is fastest on a multiple of this many queries
    NORMS_AT_ONCE = 6
    VALUES_IN_CACHE = 2048  # of rows that are converted before they are read


cdef enum Element:
    FLOAT64
    FLOAT32
    INT64
    INT32
    UINT8
    BOOL


cdef struct Strided:  # a matrix in a user's array; strides are in bytes
    const char* data
    Element element
    Py_ssize_t n_rows, n_columns, row_stride, column_stride


# Stands for `current - weighted_update * inverse_total`, or `current` if there are no updates.
cdef struct Weights:
    const void* current
    const void* weighted_update
    double inverse_total


cdef struct Balance:  # one output's arrays in Balanced Winnow
    double* exponents
    double* weights
    double* weighted_updates  # or NULL
    double total_round_weight  # multiplies a change of weight, to give its weighted update


cdef struct Dots:  # of one row
    double averaged  # with the weights that a Weights stands for
    double current
    double squared_norm


cdef struct Margins:  # an output is updated unless y * score is above that for the sign of y
    double positive, negative


cdef struct Ranking:
    Py_ssize_t size
    const Py_ssize_t* outputs  # in order of rank
    const double* earliness  # for each output: `size` less its rank. Zeros fill the last vector
    double shift  # added to the scores before they are compared, to round them


cdef struct IndexScan:
    bint in_range
    Py_ssize_t n_descents  # places where an index is not above the one before it


cdef struct Update:
    Py_ssize_t slot
    double step
    double time  # the number of rounds before it


cdef struct Tally:  # one example's running scores for one output
    double current
    double total  # over the rounds so far: of the scores, or for a vote of their signs


cdef struct TimeSpan:
    double start, stop


cdef struct Best:
    Py_ssize_t position
    double value


cdef struct Table:  # an averaged table of weights
    double* weights
    double* weighted_updates
    double total_round_weight
    Py_ssize_t stride


cdef struct Columns:  # how to standardise a dense row
    const double* shifts
    const double* factors
    const double* per_units  # NULL unless logarithms are taken
    Py_ssize_t count
    double knee
    double other_factor, other_knee  # of the columns past `count`


cdef struct RowLoops:
    void (*dots)(
        const Weights* weights, const RawRow* rows, Py_ssize_t n_rows, double* out
    ) noexcept nogil
    void (*active_dots)(
        const Weights* weights, const RawRow* rows, Py_ssize_t n_rows, double cutoff, double* out
    ) noexcept nogil
    void (*measure)(
        const Weights* weights, const RawRow* row, bint in_order, Dots* out
    ) noexcept nogil
    double (*squared_norm)(const double* values, Py_ssize_t size) noexcept nogil
    bint (*all_finite)(const double* values, Py_ssize_t size) noexcept nogil
    void (*add_scaled)(
        double* column, Py_ssize_t stride, const Row* row, double scale
    ) noexcept nogil
    bint (*scale_active)(
        double* column, Py_ssize_t stride, const Row* row, double factor, bint divide, double floor
    ) noexcept nogil
    void (*rebalance)(
        const Balance* output, Py_ssize_t stride, const Row* row, double rate, double* scratch
    ) noexcept nogil
    void (*binarize)(const Row* row, double cutoff, double* out) noexcept nogil
    Py_ssize_t (*drop_zeros)(const Row* row, double* values, int* indices) noexcept nogil
    Py_ssize_t (*used_columns)(
        const Row* first, Py_ssize_t n_rows, double* scratch, int* columns
    ) noexcept nogil
    void (*polynomial)(
        double* dots, Py_ssize_t size, double gamma, double coef0, int degree
    ) noexcept nogil
    void (*sigmoid)(double* dots, Py_ssize_t size, double gamma, double coef0) noexcept nogil
    Tally (*replay)(
        const Update* updates, Py_ssize_t count, const double* kernel_values, double constant,
        bint votes, TimeSpan span, Tally tally,
    ) noexcept nogil
    void (*widen)(const Strided* source, double* out) noexcept nogil
    IndexScan (*scan_indices)(
        const void* indices, bint wide, Py_ssize_t size, Py_ssize_t width
    ) noexcept nogil
    void (*first_highest)(
        const double* scores, Py_ssize_t stride, Py_ssize_t n_rows, const Ranking* ranking,
        Py_ssize_t* out,
    ) noexcept nogil
    Py_ssize_t (*violated_outputs)(
        const double* targets, const double* scores, Py_ssize_t size, Margins margins,
        double* steps, int* outputs,
    ) noexcept nogil
    bint (*matrix_dots)(
        const Weights* weights, const Strided* matrix, bint binarizes, double cutoff, double* out
    ) noexcept nogil
    Best (*highest)(const double* gradient, const double* penalty, Py_ssize_t size) noexcept nogil
    Best (*best_partner)(
        const double* gradient, const double* penalty, const float* row, const double* diagonal,
        Py_ssize_t size, Best first,
    ) noexcept nogil
    void (*subtract_row)(
        double* gradient, const float* row, Py_ssize_t size, double scale
    ) noexcept nogil
    void (*subtract_difference)(
        double* gradient, const float* first, const float* second, Py_ssize_t size, double scale
    ) noexcept nogil
    void (*to_floats)(const double* values, Py_ssize_t size, float* out) noexcept nogil
    bint (*standardize)(const Row* row, const Columns* columns, double* out) noexcept nogil
    double (*adapt)(
        double* squares, const Row* row, double decay, double size, double prior, double* out
    ) noexcept nogil
    void (*add_outer)(const Table* table, const Row* row, const double* steps) noexcept nogil
    void (*softmax)(const double* scores, Py_ssize_t size, double* out) noexcept nogil


cdef enum Term:
    PRODUCT
    SQUARED_DIFFERENCE
    ABSOLUTE_DIFFERENCE


cdef struct Sums:
    # out[r, c] = sum over j of term(queries[r, j], table[features[j], c]), added in order of j.
    # Strides count elements. `out` is written in whole vectors.
    Term term
    Weights table
    Py_ssize_t table_stride, n_columns
    const void* queries
    const int* features  # NULL for 0, 1, 2, ...
    bint features_index_queries  # if so, it is queries[r, features[j]]
    Py_ssize_t n_queries, n_features, query_stride
    void* out
    Py_ssize_t out_stride


cdef struct Bands:  # of a table's columns
    const uint64_t* masks  # for each feature, the bands that are not all zero; NULL if not known
    Py_ssize_t width  # a multiple of 8


cdef struct Vector:  # non-zero values, in the loops' precision, by ascending index
    const void* values
    const int* indices
    Py_ssize_t size


cdef struct TileLoops:
    Py_ssize_t itemsize
    void (*sums)(const Sums* args) noexcept nogil
    void (*scores)(const Sums* args, Bands bands, double scale, void* current) noexcept nogil
    void (*sparse_products)(const Sums* args, const Vector* pieces) noexcept nogil
    void (*add_products)(
        const Vector* column, const void* query_value, void* sums
    ) noexcept nogil
    double (*distance)(Term term, const Vector* x, const Vector* z) noexcept nogil
    void (*decay)(
        const void* sums, const void* norms, Py_ssize_t size, double offset, double gamma,
        double* out,
    ) noexcept nogil
    void (*narrow)(const double* values, Py_ssize_t size, void* out) noexcept nogil
    void (*squared_norms)(const Vector* vectors, Py_ssize_t count, double* out) noexcept nogil
    void (*transpose)(
        const void* rows, Py_ssize_t n_rows, Py_ssize_t width, void* out, Py_ssize_t stride,
        Py_ssize_t* n_nonzero,
    ) noexcept nogil
    void (*scatter)(const Vector* x, void* out, Py_ssize_t stride) noexcept nogil
