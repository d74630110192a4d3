"""The four one-example calls, and the scratch space that spares them any allocation."""

INTERCEPT = "(intercept)"


cdef object predict_one(Predictor predictor, CallScratch call, x, label):
    cdef Row row
    return predictor.encoder.prediction(_scores(predictor, call, x, False, &row))


cdef object decision_one(Predictor predictor, CallScratch call, x, label):
    cdef Row row
    return predictor.encoder.decision(_scores(predictor, call, x, False, &row))


cdef object predict_proba_one(Predictor predictor, CallScratch call, x, top):
    if predictor.calibrator is None:
        raise AttributeError("predict_proba_one needs a classifier with probability=True")
    cdef LabelEncoder labels = predictor.encoder
    cdef Py_ssize_t rank, count = labels.n_labels
    cdef Row row
    cdef double* shown = call.scratch.targets.doubles(2 * count + 1)
    cdef double* probabilities = shown + count
    labels.write(_scores(predictor, call, x, False, &row), 0, 1, shown, False)
    cdef bint is_exclusive = labels.is_exclusive()
    write_probabilities(
        shown, 1 if is_exclusive and count == 2 else count, count, is_exclusive, probabilities
    )
    if top is None:
        return {labels.labels[labels.ranked[rank]]: probabilities[rank] for rank in range(count)}
    ranks = np.argsort(-copy_to_array(probabilities, (count,), np.float64), kind="stable")
    ranks = ranks[:top].tolist()
    return {labels.labels[labels.ranked[rank]]: probabilities[rank] for rank in ranks}


cdef object explain_one(Predictor predictor, CallScratch call, x, label):
    cdef Row row
    cdef dict totals = {}
    cdef double slope = 1, offset = 0, intercept = 0
    outputs = predictor.encoder.outputs_behind(_scores(predictor, call, x, True, &row), label)
    call.scale(&row, predictor.scaling)
    for output, sign in outputs:
        parts, output_intercept = predictor.scorer.explain(&row, output, call.scratch)
        if predictor.calibrator is not None:
            slope, offset = predictor.calibrator.platt(output)
        intercept += sign * (slope * output_intercept + offset)
        for key, part in parts.items():
            totals[key] = totals.get(key, 0) + sign * slope * part
    if predictor.scorer.explains_by_feature:
        totals = call.reader.by_name(totals)
    totals[INTERCEPT] = totals.get(INTERCEPT, 0) + intercept
    ranked = sorted(totals.items(), key=_magnitude, reverse=True)
    return {key: part for key, part in ranked if part or key == INTERCEPT}


def _magnitude(item):
    return abs(item[1])


cdef inline double* _scores(
    Predictor predictor, CallScratch call, x, bint merges_repeats, Row* unscaled
) except NULL:
    """Read x into `unscaled`, and return its calibrated scores."""
    cdef Row row
    cdef double* scores = call.scratch.scores.doubles(predictor.encoder.n_outputs)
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
