"""A model is a predictor, the rule that changes it, and the locks that keep threads apart.

Learning calls queue for `writer_lock`. They hold `state_lock` only while they change something, and
one-example scoring holds it for the whole call. Longer reads take a `ReadLease` instead: a learner
that finds the scorer on lease goes on with a copy, so nobody waits long for anybody.
"""

import weakref
from collections import deque
from itertools import islice

import numpy as np

cimport cython
from libc.math cimport INFINITY, NAN

from winnowkit._core.data.batch cimport check_values
from winnowkit._core.data.row cimport RawRow
from winnowkit._core.features.scaling cimport Rescaling, Scaling
from winnowkit._core.features.schema cimport NAMED
from winnowkit._core.prediction.calibration cimport ERROR_FADING
from winnowkit._core.runtime.locks cimport now, pause
from winnowkit._core.runtime.machine cimport atomic_add, atomic_read
from winnowkit._core.runtime.state cimport read_count, read_number, read_value
from winnowkit._core.scorer cimport EARLY_ROUNDS, check_scores
from winnowkit._core.targets.labels cimport LabelEncoder

from winnowkit._core.runtime.errors import InputTypeError, NotFiniteError, check_same, overflow

cdef double BYTES_COPIED_PER_SECOND = 2e9
# About what the objects of a model take, besides their arrays.
cdef Py_ssize_t MODEL_BYTES = 6000, STANDARDIZER_BYTES = 3000

include "counters.pxi"


cdef inline double _checked_weight(weight) except -1:
    cdef double value
    try:
        value = weight
    except TypeError:
        raise InputTypeError(f"weight must be a number, not {weight!r:.60}") from None
    except OverflowError:
        value = NAN
    if not 0 <= value < INFINITY:
        raise ValueError(f"weight must be finite and not negative, but is {weight!r:.60}")
    return value


@cython.final
cdef class Model:
    """`settings` are the parameters that the rule was made from; the core only carries them."""

    def __init__(
        self, str learner_name, UpdateRule rule, TargetEncoder encoder, dict settings,
        LimitChecker limits,
    ):
        features = settings.get("features")
        cdef Calibrator calibrator = None
        if settings.get("probability"):
            calibrator = Calibrator(encoder.is_exclusive(), rule.gives_logits)
            calibrator.follow(encoder.n_outputs, [])
        self.rule, self.settings, self.counters = rule, settings, Counters()
        if features is not None or rule.needs_scaling:
            follows = features is None or features.standardize
            self.standardizer = Standardizer(follows, not rule.votes_on_extremes)
        self.balance = ClassBalance() if settings.get("class_weight") == "balanced" else None
        self._assemble(Schema(learner_name, limits, features), calibrator, encoder)
        self._set_limits(limits)
        self.writer_lock, self.state_lock = Lock(), Lock(guards_state=True)
        self.encoded = EncodedTargets()

    cdef int _assemble(self, Schema schema, Calibrator calibrator, TargetEncoder encoder) except -1:
        """Make the predictor from these, the standardizer's scaling and the rule's scorer."""
        scaling = None if self.standardizer is None else self.standardizer.served
        self.rule.standardizer = self.standardizer
        predictor = Predictor(schema, scaling, self.rule.scorer, calibrator, encoder)
        with cython.critical_section(self):
            replaced, self.predictor = self.predictor, predictor
        del replaced
        return 0

    cdef int _reassemble(self, TargetEncoder encoder=None) except -1:
        """Follow a new rule, scorer or scaling, and a new encoder if one is given."""
        cdef Predictor old = self.predictor
        encoder = old.encoder if encoder is None else encoder
        return self._assemble(old.schema, old.calibrator, encoder)

    cdef int _set_limits(self, LimitChecker limits) except -1:
        """Leave the scorer the bytes that the other parts do not take."""
        limits.max_bytes = limits.total_bytes - self._other_bytes()
        self.limits = self.predictor.schema.limits = limits
        return self.rule.scorer.set_limits(limits)

    cdef Py_ssize_t _other_bytes(self) noexcept:
        cdef Py_ssize_t size = self.predictor.schema.n_bytes() + self.predictor.encoder.n_bytes
        if self.standardizer is not None:
            size += STANDARDIZER_BYTES + self.standardizer.n_bytes()
        return MODEL_BYTES + size

    # Reading

    @property
    def encoder(self):
        with cython.critical_section(self):
            return self.predictor.encoder

    @property
    def calibrator(self):
        with cython.critical_section(self):
            return self.predictor.calibrator

    @calibrator.setter
    def calibrator(self, Calibrator calibrator):
        with self.state_lock:
            self._assemble(self.predictor.schema, calibrator, self.predictor.encoder)

    @property
    def n_features(self):
        with self.state_lock:
            return self.predictor.schema.width

    @property
    def feature_names(self):
        cdef Schema schema
        with self.state_lock:
            schema = self.predictor.schema
            state = schema.state()
        return schema.names_in(state) if schema.keeps_names() else None

    @property
    def recent_error(self):
        with self.state_lock:
            errors, examples = self.counters.recent_errors, self.counters.recent_examples
        return errors / examples if examples else NAN

    @property
    def n_changes(self):
        """Updates so far, plus mistakes if averaging. Training stops when a pass adds none."""
        return self.counters.n_updates + (self.counters.n_mistakes if self.rule.averages else 0)

    @property
    def n_bytes(self):
        with self.state_lock:
            return self.rule.scorer.n_bytes() + self._other_bytes()

    cpdef bint has_spare_names(self, Py_ssize_t n_more=0) except -1:
        """Whether it should let go of the names that it does not use, had it this many more."""
        cdef Schema schema = self.predictor.schema
        return schema.keeps_names() and self.rule.scorer.has_spare_names(schema.width + n_more)

    # State

    cdef dict copied_state(self, bint frozen):
        """All the state but the scorer's and the encoder's. The caller holds `state_lock`."""
        cdef Schema schema = self.predictor.schema
        state = {"settings": self.settings, "frozen": frozen, **self.counters.state()}
        state |= schema.state() | self.rule.state()
        if self.standardizer is not None:
            state |= self.standardizer.state(frozen)
        if self.balance is not None:
            state |= self.balance.state(self.predictor.encoder.n_labels)
        if self.predictor.calibrator is not None:
            state |= self.predictor.calibrator.state()
        return state

    def restore(self, dict state):
        """Take on saved state. The model must be new, with an encoder restored from the same."""
        cdef Schema schema = self.predictor.schema
        cdef Py_ssize_t n_outputs = self.predictor.encoder.n_outputs
        limits = self.limits
        # A model may have grown before its limits were lowered, and must still open.
        self._set_limits(LimitChecker())
        schema.restore(state)
        self.limits.check_features(schema.width)
        self.frozen = read_value(state, "frozen", bool)
        if self.standardizer is not None:
            self.standardizer.restore(state, schema.width)
        if self.balance is not None:
            self.balance.restore(state, self.predictor.encoder.n_labels)
        if self.predictor.calibrator is not None:
            self.predictor.calibrator.restore(state, n_outputs)
        if self.frozen:
            self.rule.scorer.expect_compact()
        self.rule.scorer.restore(state, schema.width, n_outputs)
        self.rule.restore(state)
        self.counters = Counters(state)
        self._reassemble()
        self._set_limits(limits)

    def set_features(self, Py_ssize_t width, list columns=None, Scaling scaling=None):
        """Give a new model its features without learning, so that its scorer can be filled."""
        self.predictor.schema.declare(width, columns)
        if scaling is not None:
            self.standardizer.assume(scaling)
        self.rule.scorer.resize(width, self.predictor.encoder.n_outputs)
        self._reassemble()

    # Changing parameters

    def reconfigure(self, UpdateRule rule, class_weight, dict settings, LimitChecker limits):
        """Go on with another rule of the same kind, and other class weights unless None."""
        with self.writer_lock, self.state_lock:
            rule.scorer, encoder = self.rule.scorer, self.encoder
            rule.restore(self.rule.state())
            if class_weight is not None:
                encoder = encoder.weighted(class_weight)
                self.balance = ClassBalance() if settings["class_weight"] == "balanced" else None
            self.rule, self.settings = rule, settings
            self._reassemble(encoder)
            self._set_limits(limits)

    def declare_fields(self, features):
        """Go on with `Features` that differ only in listing fields that it has had no value of."""
        with self.writer_lock, self.state_lock:
            self.predictor.schema.declare_fields(features)
            self.settings = {**self.settings, "features": features}

    def change_limits(self, LimitChecker limits, setting):
        with self.writer_lock, self.state_lock:
            self.settings = {**self.settings, "limits": setting}
            self._set_limits(limits)

    def revise(self, change, dict settings):
        """Go on with `change(scorer, encoder)`: the same knowledge, predicting in another way."""
        with self.writer_lock:
            scorer, encoder = change(self.rule.scorer, self.encoder)
            with self.state_lock:
                self.rule.scorer, self.settings = scorer, settings
                self._reassemble(encoder)

    def become(self, Model other):
        """Go on from another model's state, which was made from this one's. See editing.pxi.

        The caller holds `writer_lock`.
        """
        cdef Predictor parts = other.predictor
        with self.state_lock:
            replaced = self.predictor, self.rule, self.call  # freed once scoring can go on
            self.standardizer, self.balance = other.standardizer, other.balance
            self.rule, self.limits, self.call = other.rule, other.limits, None
            self._assemble(parts.schema, parts.calibrator, parts.encoder)
        del replaced

    def separate_outputs(self):
        """Give each class an output. No other thread may be using the model."""
        self._set_limits(LimitChecker())
        self.grow_to((<LabelEncoder?>self.predictor.encoder).apart())

    # Learning

    cpdef bint learn_one(self, x, y, weight) except -1:
        """Returns whether it is time to let go of spare names."""
        cdef Row row
        cdef bint is_due
        cdef double amount = _checked_weight(weight)
        self.writer_lock.acquire()
        try:
            self.lock_for_write()
            try:
                if self.call is None:
                    find_scratch(self)
                self.encoded.clear()
                self.predictor.encoder.append(y, amount > 0, self.encoded)
                self.call.reader.read_one(x, True, True, &row)
                if amount == 0 or self.predictor.encoder.skips(self.encoded, 0):
                    check_values(&row, None, self.predictor.schema.allows_missing)
                    return False
                self._learn_row(&row, amount)
                is_due = self.counters.n_seen % ROUNDS_BETWEEN_RELEASES == 0
                return is_due and self.has_spare_names()
            except BaseException as error:
                self.encoded = EncodedTargets()  # it may hold any number of labels, of any length
                if not isinstance(error, NotFiniteError):
                    raise
                check_values(&row, None, self.predictor.schema.allows_missing)
                raise overflow() from None
            finally:
                try:
                    if self.call is not None:
                        self.call.tidy()
                finally:
                    self.state_lock.release()
        finally:
            self.writer_lock.release()

    cdef int _learn_row(self, const Row* unscaled, double weight) except -1:
        cdef Row row = unscaled[0]
        if self.standardizer is not None:
            self.call.scale(&row, self.standardizer.scaling)
        cdef RawRow raw = RawRow(row.values, row.indices, row.size, False)
        cdef Py_ssize_t number = 0
        cdef Chunk chunk
        chunk.count, chunk.scattered, chunk.in_stream = 1, False, True
        chunk.has_new_label = len(self.encoded.new_labels) > 0
        chunk.rows, chunk.numbers, chunk.weights, chunk.n_learned = &raw, &number, &weight, 0
        if self.counters.n_seen == 0 or self.call.reader.pending.has_changes():
            self.add_names(self.call.reader.pending, self.call.reader.is_float32)
        try:
            if chunk.has_new_label:
                self.learn_new_labels(&chunk, self.encoded, self.call.scratch)
            else:
                self.learn_chunk(&chunk, self.encoded, self.call.scratch)
        except BaseException:
            self.drop_names(self.call.reader.pending, self.call.reader.pending.known, False)
            raise
        if self.standardizer is not None:
            self.observe(unscaled, self.call.reader.is_record)
        return 0

    cdef int observe(self, const Row* unscaled, bint is_record) except -1 nogil:
        """Show the standardizer a row that has been learned."""
        if not self.standardizer.follows:
            return 0
        self.standardizer.sees_indicators = self.predictor.schema.always_marks_missing()
        if self.standardizer.observe(unscaled, is_record):
            with gil:
                self._rescale()
        elif self.standardizer.served is not self.standardizer.scaling:
            with gil:
                self.standardizer.served = self.standardizer.scaling
                self._reassemble()
        return 0

    cdef int _rescale(self) except -1:
        cdef Rescaling rescaling = self.standardizer.rescale()
        self._reassemble()
        self.rule.rescale(rescaling)
        if rescaling.is_abrupt and self.counters.n_seen >= EARLY_ROUNDS:
            self.rule.scorer.fall_behind(0, self.rule.scorer.n_outputs, False)
        return 0

    cdef bint count_votes(self) except -1:
        """After a pass, which has no checkpoints. Returns whether the scaling has changed."""
        if not (self.rule.votes_on_extremes and self.standardizer.has_new_trust()):
            return False
        self.lock_for_write()
        try:
            self._rescale()
        finally:
            self.state_lock.release()
        return True

    cdef int fit_scaling(
        self, ScaledBatch batch, const Py_ssize_t* rows, Py_ssize_t n_rows
    ) except -1:
        """A model that has a scaling already keeps it."""
        if self.standardizer.follows and self.standardizer.n_rows == 0:
            self.standardizer.sees_indicators = self.predictor.schema.always_marks_missing()
            self.standardizer.fit(batch, rows, n_rows)
        return self._reassemble()

    cdef int lock_for_write(self) except -1:
        """Take `state_lock`, with a scorer that is not on lease. The caller holds `writer_lock`."""
        self.state_lock.acquire()
        return self._lock_unshared() if atomic_read(&self.rule.scorer.n_borrowers) else 0

    cdef int _lock_unshared(self) except -1:
        cdef Scorer scorer = self.rule.scorer
        self.state_lock.release()
        # Wait for as long as a copy would take, which is at worst twice the better choice.
        cdef double deadline = now() + scorer.n_bytes() / BYTES_COPIED_PER_SECOND
        while now() < deadline:
            pause()
            self.state_lock.acquire()
            if not atomic_read(&scorer.n_borrowers):
                return 0
            self.state_lock.release()
        scorer = scorer.copy()
        self.state_lock.acquire()
        self.rule.scorer = scorer
        return self._reassemble()

    cdef int learn_chunk(
        self, Chunk* chunk, EncodedTargets encoded, Scratch scratch
    ) except -1 nogil:
        """Learn from examples whose names and labels the model has. Every caller comes here."""
        chunk.stride = self.rule.scorer.score_stride()
        chunk.responses = NULL
        chunk.scores = scratch.scores.doubles(chunk.count * chunk.stride)
        chunk.targets = scratch.targets.doubles(chunk.count * chunk.stride)
        chunk.errors = scratch.errors.doubles(chunk.count)
        chunk.n_learned = chunk.n_updates = 0
        chunk.is_exclusive = self.predictor.encoder.is_exclusive()
        self.predictor.encoder.encode_targets(encoded, chunk)
        cdef bint balances = self.balance is not None and chunk.in_stream
        if balances:
            self.balance.weigh(<LabelEncoder>self.predictor.encoder, encoded, chunk)
        if chunk.has_new_label and chunk.is_exclusive:
            _soften_if_late(self, chunk)
        try:
            return self.rule.learn_chunk(chunk, scratch)
        finally:
            if balances and chunk.n_learned:
                self.balance.count(<LabelEncoder>self.predictor.encoder, encoded, chunk.numbers[0])
            self._calibrate_and_count(chunk, encoded)

    cdef void _calibrate_and_count(self, Chunk* chunk, EncodedTargets encoded) noexcept nogil:
        """Calibrate and count, from the scores that the examples had before they were learned."""
        cdef Py_ssize_t k
        if self.predictor.calibrator is not None and (
            self.predictor.encoder.n_labels > 1 or not chunk.is_exclusive
        ):
            for k in range(chunk.n_learned):
                self.predictor.calibrator.learn(
                    chunk.scores + k * chunk.stride, chunk.targets + k * chunk.stride
                )
        self.predictor.encoder.count_errors(encoded, chunk)
        if chunk.has_new_label:
            chunk.errors[0] = 1
        self.counters.add(chunk)

    cdef int add_names(self, PendingFeatures pending, bint is_float32) except -1:
        """Add the pending features to the schema, and make room for them in the scorer."""
        cdef Schema schema = self.predictor.schema
        cdef TargetEncoder encoder = self.predictor.encoder
        cdef Py_ssize_t n_features = pending.schema_size().n_features, n_bytes = pending.new_bytes()
        if n_features > self.rule.scorer.n_features:
            self.limits.check_features(n_features)
        if self.counters.n_seen == 0:
            self.limits.check_classes(encoder.n_labels)
            self.limits.check_label_length(encoder.longest_label)
            n_columns = pending.n_columns if schema.kind == NAMED else schema.array_width
            self.rule.start(max(n_columns, 0), is_float32)
        self._set_limits(self.limits)  # a first example may have given the schema its width
        self.limits.max_bytes -= n_bytes
        try:
            if n_bytes or self.counters.n_seen == 0:
                self.limits.check_bytes(self.rule.scorer.n_bytes())
            self.rule.scorer.resize(n_features, encoder.n_outputs)
        finally:
            self._set_limits(self.limits)
        if pending.has_changes():
            pending.commit()
            self.counters.n_skipped += pending.n_skipped
        return self._set_limits(self.limits)

    cdef int drop_names(
        self, PendingFeatures pending, SchemaSize schema_size, bint keeps_columns
    ) except -1:
        pending.unstage()
        if pending.is_committed:
            pending.retract(schema_size, keeps_columns)
            self.counters.n_skipped -= pending.n_skipped - schema_size.n_skipped
            self.rule.scorer.resize(schema_size.n_features, self.predictor.encoder.n_outputs)
        return self._set_limits(self.limits)

    cdef int learn_new_labels(
        self, Chunk* chunk, EncodedTargets encoded, Scratch scratch
    ) except -1:
        """Learn from one row that brings new labels."""
        cdef TargetEncoder earlier = self.predictor.encoder
        cdef Py_ssize_t n_new = earlier.labels_needed(encoded, chunk.numbers[0]) - earlier.n_labels
        labels = list(islice(encoded.new_labels, n_new))
        cdef TargetEncoder encoder = earlier.including(labels, encoded.dtype)
        cdef Savepoint before = Savepoint(self, encoder)
        try:
            self.grow_to(encoder)
            self.learn_chunk(chunk, encoded, scratch)
        except BaseException:
            if chunk.n_learned == 0:
                before.roll_back(self)
            raise
        for label in labels:
            del encoded.new_labels[label]
        return 0

    cdef int grow_to(self, TargetEncoder encoder) except -1:
        cdef TargetEncoder earlier = self.predictor.encoder
        self.limits.check_classes(encoder.n_labels)
        if encoder.longest_label > earlier.longest_label:
            self.limits.check_label_length(encoder.longest_label)
        if encoder.n_bytes > earlier.n_bytes:
            self.limits.check_bytes(self.rule.scorer.n_bytes() + encoder.n_bytes - earlier.n_bytes)
        self._reassemble(encoder)
        self._set_limits(self.limits)
        self.rule.scorer.resize(self.predictor.schema.width, encoder.n_outputs)
        moves = encoder.moves_from(earlier)
        for output, source, factor in moves:
            self.rule.assign_output(output, source, factor)
        if self.predictor.calibrator is not None:
            self.predictor.calibrator.follow(encoder.n_outputs, moves)
        if _is_late(self, earlier.n_labels):
            _start_late_classes(self, earlier)
        return 0


include "checking.pxi"
include "new_classes.pxi"
include "lease.pxi"
include "scratch.pxi"
include "editing.pxi"
include "merging.pxi"
