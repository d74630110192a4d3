"""Whether a model would take an example, for a caller that has it learned somewhere else."""


def check_example(Model model, x, y, weight):
    """Raise what `learn_one` would, and change nothing. The model is trained, and may be frozen.

    Only the rule can tell that its update overflows or outgrows `max_bytes`, so those pass.
    """
    cdef double amount = _checked_weight(weight)
    cdef EncodedTargets encoded = EncodedTargets()
    cdef Row row
    with model.state_lock:
        if model.call is None:
            find_scratch(model)
        try:
            model.predictor.encoder.append(y, amount > 0, encoded)
            model.call.reader.read_one(x, True, True, &row)
            check_values(&row, None, model.predictor.schema.allows_missing)
            if amount > 0 and not model.predictor.encoder.skips(encoded, 0):
                _check_growth(model, encoded)
                _check_score(model.predictor, model.call, &row)
        except NotFiniteError:
            raise overflow() from None
        finally:
            model.call.tidy()


cdef int _check_growth(Model model, EncodedTargets encoded) except -1:
    cdef Py_ssize_t n_features = model.call.reader.pending.schema_size().n_features
    if n_features > model.predictor.schema.width:
        model.limits.check_features(n_features)
    for label in encoded.new_labels:
        model.limits.check_classes(model.predictor.encoder.n_labels + len(encoded.new_labels))
        model.limits.check_label_length(len(label) if type(label) is str else 0)
    return 0


cdef int _check_score(Predictor predictor, CallScratch call, Row* row) except -1:
    cdef double* scores = call.scratch.scores.doubles(predictor.encoder.n_outputs)
    call.scale(row, predictor.scaling)
    predictor.scorer.score(row, call.scratch, scores)
    return check_scores(scores, predictor.encoder.n_outputs)
