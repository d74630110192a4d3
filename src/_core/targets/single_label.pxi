"""Classification with one label for each example."""

cdef enum:
    NOBODY = -1
    CACHED_LABELS = 256

cdef double ROUNDING_SHIFT = 2.0**52 + 2.0**51  # adding it leaves no bits for a fraction


cdef bint _is_yes_or_no(list labels) except -1:
    return len(labels) <= 2 and (set(labels) <= {0, 1} or set(labels) <= {-1, 1})


@cython.final
cdef class SingleLabel(LabelEncoder):
    """Each class has an output, except that up to two classes share one.

    That needs a `symmetric` learner, for which the negation of an output learns the other class.
    Any learner shares an output between labels that plainly mean no and yes.
    """

    cdef bint symmetric
    cdef bint rounds  # scores before comparing them: they are votes, plus a fraction to break ties
    cdef readonly bint shared
    cdef Buffer earliness
    cdef Ranking order
    cdef int positive  # the code that the shared output's positive scores stand for

    def __init__(self, bint symmetric, bint rounds=False):
        self.symmetric, self.rounds = symmetric, rounds
        self.arrange_outputs()

    @property
    def output_order(self):
        return np.zeros(1, np.intp) if self.shared else self.ranking.copy()

    def rounding(self, bint rounds):
        return SingleLabel(self.symmetric, rounds).restored(self.state())

    cdef LabelEncoder blank(self):
        return SingleLabel(self.symmetric, self.rounds)

    cdef int arrange_outputs(self) except -1:
        self.shared = self.n_labels <= 2 if self.symmetric else _is_yes_or_no(self.labels)
        self.shared &= not self.keeps_apart
        self.n_outputs = 1 if self.shared else self.n_labels
        if self.symmetric and self.n_labels:
            self.positive = self.ranked[self.n_labels - 1]
        else:
            self.positive = self.codes.get(1, NOBODY)
        self.earliness = Buffer()
        cdef double* earliness = self.earliness.doubles(self.n_labels)
        cdef Py_ssize_t rank
        for rank in range(self.n_labels):
            earliness[self.ranked[rank]] = self.n_labels - rank
        self.order = Ranking(
            self.n_labels, <const Py_ssize_t*>self.ranked, earliness, ROUNDING_SHIFT * self.rounds
        )
        return 0

    cdef list moves_from(self, TargetEncoder earlier):
        cdef SingleLabel old = earlier
        if not old.shared or old.n_labels == 0:
            return []
        if self.shared:
            return [(0, 0, -1)] if self.symmetric and self.positive != old.positive else []
        # The shared output is output 0, so it is overwritten last.
        return [
            (code, 0, 1 if code == old.positive else -1 if self.symmetric else 0)
            for code in reversed(range(old.n_labels))
        ]

    cdef int append(self, y, bint kept, EncodedTargets encoded) except -1:
        encoded.add_code(self.code_of(y, kept, encoded))
        encoded.n_rows += 1
        return 0

    cdef int append_all(self, y, cnp.ndarray kept, EncodedTargets encoded) except -1:
        if not isinstance(y, cnp.ndarray):
            return TargetEncoder.append_all(self, y, kept, encoded)
        if y.ndim != 1:
            raise ValueError(
                f"y has shape {y.shape}, but this model learns one label for each example"
            )
        encoded.dtype = y.dtype
        if y.dtype.kind not in "biuf" or y.itemsize > 8:
            return TargetEncoder.append_all(self, y, kept, encoded)
        return self._append_numbers(y, kept, encoded)

    cdef int _append_numbers(
        self, cnp.ndarray y, cnp.ndarray kept, EncodedTargets encoded
    ) except -1:
        """Look up each distinct label once, and know it afterwards by its bits."""
        cdef cnp.ndarray bits = np.require(y.view(f"i{y.itemsize}"), np.int64, ["C", "A"])
        cdef const int64_t* keys = <const int64_t*>cnp.PyArray_DATA(bits)
        cdef Py_ssize_t i, n_rows = y.shape[0]
        cdef int* codes = encoded.codes.ints(n_rows)
        cdef int64_t cached_keys[CACHED_LABELS]
        cdef int cached_codes[CACHED_LABELS]
        cdef int slot
        for slot in range(CACHED_LABELS):
            cached_keys[slot], cached_codes[slot] = 0, SKIPPED
        for i in range(n_rows):
            slot = (<size_t>keys[i] * 0x9E3779B97F4A7C15ULL) >> 56
            if cached_codes[slot] == SKIPPED or cached_keys[slot] != keys[i]:
                try:
                    cached_codes[slot] = self.code_of(y[i], kept[i], encoded)
                except ValueError as error:
                    raise at_row(error, i) from None
                cached_keys[slot] = keys[i]
            codes[i] = cached_codes[slot]
        encoded.n_rows = encoded.n_codes = n_rows
        return 0

    cdef bint skips(self, EncodedTargets encoded, Py_ssize_t i) noexcept nogil:
        cdef int code = (<int*>encoded.codes.data)[i]
        return code == SKIPPED or (code < self.n_labels and self.weights[code] == 0)

    cdef int _new_code(self, y, bint kept, EncodedTargets encoded) except -2:
        weightless = self.class_weight.get(y, 1) == 0
        return LabelEncoder._new_code(self, y, kept and not weightless, encoded)

    cdef Py_ssize_t labels_needed(self, EncodedTargets encoded, Py_ssize_t i) noexcept nogil:
        return (<int*>encoded.codes.data)[i] + 1

    cdef inline void _decide_all(
        self, const double* scores, Py_ssize_t stride, Py_ssize_t n_rows, Py_ssize_t* codes
    ) noexcept nogil:
        cdef const Py_ssize_t* ranked = self.order.outputs
        cdef Py_ssize_t i, has_two = self.n_labels == 2
        if not self.shared:
            row_loops.first_highest(scores, stride, n_rows, &self.order, codes)
            return
        for i in range(n_rows):
            codes[i] = ranked[(scores[i * stride] > 0) & has_two]

    cdef inline Py_ssize_t _decide(self, const double* scores) noexcept nogil:
        cdef Py_ssize_t code
        self._decide_all(scores, 0, 1, &code)
        return code

    cdef void encode_targets(self, EncodedTargets encoded, Chunk* chunk) noexcept nogil:
        cdef const int* codes = <int*>encoded.codes.data
        cdef double* targets = chunk.targets
        cdef Py_ssize_t k, output
        cdef double weight
        cdef int code
        for k in range(chunk.count):
            code = codes[chunk.numbers[k]]
            weight = weight_in(chunk, k) * self.weights[code]
            if self.shared:
                targets[0] = choose(code == self.positive, weight, -weight)
            else:
                for output in range(self.n_outputs):
                    targets[output] = -weight
                targets[code] = weight
            targets += chunk.stride

    cdef void count_errors(self, EncodedTargets encoded, Chunk* chunk) noexcept nogil:
        cdef const int* codes = <int*>encoded.codes.data
        cdef Py_ssize_t k
        cdef int predicted
        for k in range(chunk.n_learned):
            predicted = self._decide(chunk.scores + k * chunk.stride)
            chunk.errors[k] = choose(predicted != codes[chunk.numbers[k]], 1, 0)

    cdef object prediction(self, const double* scores):
        return self.labels[self._decide(scores)]

    cdef inline double _binary_score(self, const double* scores) noexcept nogil:
        return scores[0] if self.shared else scores[self.ranked[1]] - scores[self.ranked[0]]

    cdef object decision(self, const double* scores):
        return self._binary_score(scores) if self.n_labels == 2 else self.ranked_scores(scores)

    cdef list outputs_behind(self, const double* scores, label):
        cdef int code = self._decide(scores) if label is None else self.known_code(label)
        if self.n_labels != 2:
            return [(code, 1)]
        sign = -1 if label is not None and code == self.ranked[0] else 1
        return [(0, sign)] if self.shared else [(self.ranked[1], sign), (self.ranked[0], -sign)]

    cdef cnp.ndarray allocate(self, Py_ssize_t n_rows, bint decide):
        if decide:
            return np.empty(n_rows, np.intp)
        return np.empty(n_rows) if self.n_labels == 2 else np.empty((n_rows, self.n_labels))

    cdef void write(
        self, const double* scores, Py_ssize_t stride, Py_ssize_t n_rows, void* out, bint decide
    ) noexcept nogil:
        cdef Py_ssize_t i
        if decide:
            self._decide_all(scores, stride, n_rows, <Py_ssize_t*>out)
        elif self.n_labels == 2:
            for i in range(n_rows):
                (<double*>out)[i] = self._binary_score(scores + i * stride)
        else:
            self.write_ranked(scores, stride, n_rows, <double*>out)

    cdef object predictions(self, cnp.ndarray written):
        return self.by_code().take(written)

    cdef dict state(self):
        return {"form": "single", **LabelEncoder.state(self)}
