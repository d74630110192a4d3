from winnowkit._core.data.row cimport RawRow


cdef struct Chunk:
    # Examples that are learned one after another. Each part of a model makes one sweep over them,
    # which keeps the loop that has to be sequential short. `learn_one` is a chunk of one.
    Py_ssize_t count
    const RawRow* rows
    const Py_ssize_t* numbers  # of the rows in their batch
    const double* weights  # by number; NULL if all are 1
    bint has_new_label  # so no prediction could have been right
    bint in_stream  # and not in a pass of `fit`
    bint is_exclusive  # each example has one label
    bint scattered  # over memory, so that rows are worth prefetching

    Py_ssize_t stride  # between one example's targets, or scores, and the next's
    double* targets  # set by the encoder: each output's weight, negated where its label is -1
    const double* responses  # set by the encoder: a regressor's y, by number; otherwise NULL
    double* scores  # set by the rule: what the model predicted before it learned each example
    double* errors  # set by the encoder

    Py_ssize_t n_learned, n_updates


cdef inline double weight_in(const Chunk* chunk, Py_ssize_t k) noexcept nogil:
    return 1 if chunk.weights == NULL else chunk.weights[chunk.numbers[k]]


cdef inline double response_in(const Chunk* chunk, Py_ssize_t k) noexcept nogil:
    return 0 if chunk.responses == NULL else chunk.responses[chunk.numbers[k]]
