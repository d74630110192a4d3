"""The four one-example calls, and the scratch space that spares them any allocation."""

cdef str INTERCEPT = "(intercept)"
cdef Py_ssize_t MOST_INSERTED = 32  # for more of the largest, all are sorted


cdef struct Ranked:
    double magnitude
    Py_ssize_t position


cdef object predict_one(Predictor predictor, CallScratch call, x, label):
    cdef Row row
    return predictor.encoder.prediction(_scores(predictor, call, x, False, &row))


cdef object decision_one(Predictor predictor, CallScratch call, x, label):
    cdef Row row
    return predictor.encoder.decision(_scores(predictor, call, x, False, &row))


cdef object predict_proba_one(Predictor predictor, CallScratch call, x, top):
    if predictor.calibrator is None:
        raise AttributeError("predict_proba_one needs a classifier with probability=True")
    cdef LabelEncoder labels = <LabelEncoder>predictor.encoder  # as it has a calibrator
    cdef Py_ssize_t k, rank, count = labels.n_labels
    cdef Row row
    cdef double* shown = call.scratch.targets.doubles(2 * count + 1)
    cdef double* probabilities = shown + count
    labels.write(_scores(predictor, call, x, False, &row), 0, 1, shown, False)
    cdef bint is_exclusive = labels.is_exclusive()
    write_probabilities(
        shown, 1 if is_exclusive and count == 2 else count, count, is_exclusive, probabilities
    )
    cdef dict result = {}
    cdef const Ranked* order = NULL
    if top is not None:
        order = _largest(probabilities, count, min(top, count), call.scratch.order)
        count = min(top, count)
    for k in range(count):
        rank = k if order == NULL else order[k].position
        result[labels.labels[labels.ranked[rank]]] = probabilities[rank]
    return result


cdef object explain_one(Predictor predictor, CallScratch call, x, label_and_top):
    cdef Row row
    cdef Py_ssize_t k, output, position, count = -1
    cdef double sign, slope = 1, offset = 0
    cdef double* totals = call.scratch.targets.doubles(1)
    cdef const double* parts
    label, top = <tuple>label_and_top
    outputs = predictor.encoder.outputs_behind(_scores(predictor, call, x, True, &row), label)
    call.scale(&row, predictor.scaling)
    for output, sign in outputs:
        is_first = count < 0
        count = predictor.scorer.explain(&row, output, call.scratch, call.scratch.parts)
        parts, totals = <double*>call.scratch.parts.data, call.scratch.targets.doubles(count + 1)
        if predictor.calibrator is not None:
            slope = predictor.calibrator.slope
            offset = (<double*>predictor.calibrator.offsets.data)[output]
        for k in range(count):
            totals[k] = (0 if is_first else totals[k]) + sign * slope * parts[k]
        totals[count] = (0 if is_first else totals[count]) + sign * (slope * parts[count] + offset)
    if count < 0:
        return {INTERCEPT: 0.0}

    for k in range(count + 1):
        if not isfinite(totals[k]):
            raise overflow()
    cdef Py_ssize_t n_wanted = count + 1 if top is None else min(top, count + 1)
    cdef const Ranked* order = _largest(totals, count + 1, n_wanted, call.scratch.order)
    cdef dict result = {}
    bucket_names = call.reader.bucket_names()
    for k in range(n_wanted):
        position = order[k].position
        if position == count:
            key = INTERCEPT
        elif totals[position] == 0:
            continue
        elif predictor.scorer.explains_by_feature:
            key = call.reader.name_of(feature_at(&row, position), bucket_names)
        else:
            key = predictor.scorer.key_of_part(position)
        # A feature may have the intercept's name.
        result[key] = totals[position] + result[key] if key in result else totals[position]
    return result


cdef const Ranked* _largest(
    const double* values, Py_ssize_t count, Py_ssize_t n_wanted, Buffer room
) except NULL:
    """By magnitude, the largest first. Ties keep their order."""
    cdef Ranked* ranked = <Ranked*>room.reserve((count + 1) * sizeof(Ranked))
    cdef Py_ssize_t j, place, size = 0
    cdef double least = -1
    if n_wanted > MOST_INSERTED:
        for j in range(count):
            ranked[j] = Ranked(fabs(values[j]), j)
        qsort(ranked, count, sizeof(Ranked), _compare)
        return ranked
    for j in range(count):
        if fabs(values[j]) > least:
            place = size
            while place and ranked[place - 1].magnitude < fabs(values[j]):
                ranked[place], place = ranked[place - 1], place - 1
            ranked[place], size = Ranked(fabs(values[j]), j), min(size + 1, n_wanted)
            least = ranked[size - 1].magnitude if size == n_wanted else -1
    return ranked


cdef int _compare(const void* first, const void* second) noexcept nogil:
    cdef const Ranked* a = <const Ranked*>first
    cdef const Ranked* b = <const Ranked*>second
    if a.magnitude != b.magnitude:
        return -1 if a.magnitude > b.magnitude else 1
    return -1 if a.position < b.position else 1


cdef inline double* _scores(
    Predictor predictor, CallScratch call, x, bint merges_repeats, Row* unscaled
) except NULL:
    """Read x into `unscaled`, and return its calibrated scores."""
    cdef Row row
    cdef double* scores = call.scratch.scores.doubles(predictor.encoder.n_outputs)
    call.reader.records.weights = predictor.scorer.feature_rows
    try:
        call.reader.read_one(
            x, False, merges_repeats or predictor.needs_distinct_indices, unscaled
        )
        row = unscaled[0]
        call.scale(&row, predictor.scaling)
        predictor.scorer.score(&row, call.scratch, scores)
        if predictor.calibrator is not None:
            predictor.calibrator.apply(scores)
        check_scores(scores, predictor.encoder.n_outputs)
    except NotFiniteError:
        check_values(unscaled, None, predictor.schema.allows_missing)
        raise overflow() from None
    return scores


@cython.final
cdef class CallScratch:
    def __cinit__(self, Predictor predictor):
        self.reader = ExampleReader(PendingFeatures(predictor.schema))
        self.scratch = predictor.scorer.new_scratch()

    cdef int _renew(self) except -1:
        self.reader = ExampleReader(PendingFeatures(self.reader.schema))
        self.scratch = type(self.scratch)()
        return 0


@cython.final
cdef class ScratchPool:
    """Lets any number of threads use a snapshot's predictor with no lock.

    It passes addresses, since without the GIL even counting a reference to a shared object makes
    threads queue for one cache line.
    """

    def __cinit__(self, Predictor predictor):
        self.predictor, self.owned = predictor, []

    cdef object run(self, OneExampleCall function, x, label):
        cdef size_t k, first = (PyThread_get_thread_ident() * 0x9E3779B97F4A7C15ULL) >> 40
        cdef PyObject* predictor = <PyObject*>self.predictor
        cdef PyObject* call
        for k in range(first, first + POOL_SIZE):
            call = <PyObject*>atomic_read(&self.addresses[k % POOL_SIZE])
            if call == NULL:
                call = self._fill(k % POOL_SIZE)
            if atomic_claim(&(<CallScratch>call).is_taken, 1):
                try:
                    return function(<Predictor>predictor, <CallScratch>call, x, label)
                finally:
                    try:
                        (<CallScratch>call).tidy()
                    finally:
                        atomic_clear(&(<CallScratch>call).is_taken)
        return function(self.predictor, CallScratch(self.predictor), x, label)

    cdef PyObject* _fill(self, size_t slot) except NULL:
        call = CallScratch(self.predictor)
        self.owned.append(call)
        atomic_claim(&self.addresses[slot], <Py_ssize_t><PyObject*>call)
        return <PyObject*>atomic_read(&self.addresses[slot])
