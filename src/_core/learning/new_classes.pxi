"""How a class that comes late is started, and how new classes are taken back."""

cdef Py_ssize_t EARLY_ROUNDS_PER_CLASS = 5
cdef double FIRST_STEP = 1.0 / 16


cdef int _start_late_classes(Model model, TargetEncoder earlier) except -1:
    cdef TargetEncoder encoder = model.predictor.encoder
    cdef Py_ssize_t output, first = min(earlier.n_labels, encoder.n_outputs - 1)
    if encoder.n_labels == earlier.n_labels:
        return 0
    for output, _, factor in encoder.moves_from(earlier):
        if factor == 0:  # a class that had no output of its own, under a rule that cannot negate
            model.rule.start_default_class(output, 1 - output)
    if encoder.is_exclusive():
        for output in range(earlier.n_labels, encoder.n_outputs):
            model.rule.start_late_class(output, earlier.n_labels)
    return model.rule.scorer.fall_behind(first, encoder.n_outputs, not encoder.is_exclusive())


cdef inline bint _is_late(Model model, Py_ssize_t n_earlier_labels) noexcept nogil:
    return model.counters.n_seen >= max(EARLY_ROUNDS, EARLY_ROUNDS_PER_CLASS * n_earlier_labels)


cdef void _soften_if_late(Model model, Chunk* chunk) noexcept nogil:
    """A late class has met no example to say no to, so a whole step would win it most rows."""
    cdef Py_ssize_t output, n_labels = model.predictor.encoder.n_labels
    if n_labels > 2 and _is_late(model, n_labels - 1):
        for output in range(n_labels):
            chunk.targets[output] *= FIRST_STEP


@cython.final
cdef class Savepoint:
    """A model as it is before it takes a new encoder, in case the example is refused after all.

    New outputs can simply be dropped. Only a single output is ever rearranged, so the copy that
    this needs is made at most a few times in a model's life.
    """

    def __cinit__(self, Model model, TargetEncoder encoder):
        self.encoder = model.predictor.encoder
        if self.encoder.n_outputs <= 1:
            self.scorer, self.state = model.rule.scorer.copy(), model.rule.state()
            if model.predictor.calibrator is not None:
                self.state.update(model.predictor.calibrator.state())

    cdef int roll_back(self, Model model) except -1:
        """The caller has called `lock_for_write`."""
        cdef Calibrator calibrator = model.predictor.calibrator
        if self.scorer is not None:
            model.rule.scorer = self.scorer
        model._reassemble(self.encoder)
        model._set_limits(model.limits)
        model.rule.scorer.resize(model.predictor.schema.width, self.encoder.n_outputs)
        if self.scorer is not None:
            model.rule.restore(self.state)
            if calibrator is not None:
                calibrator.restore(self.state, self.encoder.n_outputs)
        return 0 if calibrator is None else calibrator.follow(self.encoder.n_outputs, [])
