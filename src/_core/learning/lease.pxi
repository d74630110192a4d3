"""Long reads of a model, while other threads go on learning."""


cdef class ReadLease:
    """A `with` block that gives the model's predictor, as it was between two examples."""

    cdef Model model
    cdef Predictor predictor

    def __cinit__(self, Model model not None, *arguments, **options):
        self.model = model

    def __enter__(self):
        if self.model.frozen:
            return self._borrow(None)
        with self.model.state_lock:
            return self._borrow(self.model.state_lock)

    cdef object _borrow(self, Lock schema_lock):
        cdef Predictor live = self.model.predictor
        calibrator = None if live.calibrator is None else live.calibrator.copy()
        self.predictor = Predictor(
            live.schema, live.scaling, live.scorer, calibrator, live.encoder, schema_lock
        )
        atomic_add(&live.scorer.n_borrowers, 1)
        return self.predictor

    def __exit__(self, *exception):
        atomic_add(&self.predictor.scorer.n_borrowers, -1)


@cython.final
cdef class StateLease(ReadLease):
    """A `with` block that gives all that the model has learned. Its arrays end with the block.

    With `frozen`, it is the state of a model that scores the same, and cannot learn. Such a state,
    or a snapshot's, can be `packed`: laid out as scoring needs it, so that it need not be copied.
    """

    cdef bint freezes, packs, as_float32
    cdef dict copied_state

    def __init__(self, model, *, bint frozen=False, bint packed=False, bint as_float32=False):
        self.freezes, self.as_float32 = frozen, as_float32
        self.packs = packed and (frozen or self.model.frozen)

    cdef object _borrow(self, Lock schema_lock):
        self.copied_state = self.model.copied_state(self.freezes or self.model.frozen)
        return ReadLease._borrow(self, schema_lock)

    def __enter__(self):
        cdef Predictor predictor = ReadLease.__enter__(self)
        try:
            scorer = predictor.scorer.compact() if self.freezes else predictor.scorer
            state = self.copied_state | predictor.encoder.state()
            if self.packs:
                return state | predictor.schema.packed(state) | scorer.packed_state(self.as_float32)
            return state | scorer.state()
        except BaseException:
            self.__exit__()
            raise
