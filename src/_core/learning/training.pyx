"""A batch that has been read and checked for learning."""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint64_t

from winnowkit._core.data.batch cimport Selection
from winnowkit._core.data.row cimport RawRow, Row
from winnowkit._core.features.scaling cimport is_record
from winnowkit._core.features.tables cimport ExampleBatch, read_for_learning
from winnowkit._core.learning.model cimport ROUNDS_BETWEEN_RELEASES, Savepoint
from winnowkit._core.runtime.interrupts cimport Interruptible
from winnowkit._core.runtime.memory cimport copy_to_array
from winnowkit._core.scorer cimport Scratch
from winnowkit._core.targets.chunk cimport Chunk
from winnowkit._core.targets.encoder cimport SKIPPED
from winnowkit._core.targets.labels cimport LabelEncoder

from winnowkit._core.runtime.errors import LimitError, NotFiniteError, at_row, overflow

cnp.import_array()


@cython.final
cdef class TrainingSet:
    """A batch with its targets and weights, read and checked, for one model to learn from.

    Making one changes nothing. The caller holds the model's `writer_lock`, or is its only user.
    """

    def __init__(
        self, Model model, X, y, Py_ssize_t n_rows, cnp.ndarray weights, classes=None, *,
        bint for_fit=False,
    ):
        if y is not None:
            _require_rows(n_rows, y.shape[0] if hasattr(y, "shape") else len(y))
        self.model, known = model, model.predictor.encoder
        self.encoder = known if classes is None else known.closed_on(classes)
        self.weight_array = weights
        if weights is not None:
            self.weights = <const double*>cnp.PyArray_DATA(weights)

        cdef cnp.ndarray kept = np.ones(n_rows, bool) if weights is None else weights > 0
        self.encoded = EncodedTargets()
        self.encoder.append_all(y, kept, self.encoded)
        _require_rows(n_rows, self.encoded.n_rows)
        self.n_labels = self.encoder.n_labels + len(self.encoded.new_labels)
        if self.n_labels > known.n_labels:
            model.limits.check_classes(self.n_labels)
        for label in self.encoded.new_labels:
            model.limits.check_label_length(len(label) if type(label) is str else 0)
        self._choose_rows(kept)

        self.pending = PendingFeatures(model.predictor.schema)
        self.pending.begin()
        self.pending.in_stream = not for_fit
        self.raw = read_for_learning(X, self.pending, kept)
        if for_fit and self.pending.dropped_missing:
            # Those fields are known now, and their missing values must not pass for zeros.
            self.pending.n_skipped = 0
            self.raw = read_for_learning(X, self.pending, kept)
        _require_rows(self.raw.n_rows, n_rows)
        self.raw.check_indices()
        self.scale()

    cdef int scale(self) except -1:
        self.batch = self.raw
        if self.model.standardizer is not None:
            allows_missing = self.model.predictor.schema.allows_missing
            self.scaled = ScaledBatch(self.raw, self.model.standardizer.scaling, allows_missing)
            self.batch = self.scaled
        return 0

    cdef int _choose_rows(self, cnp.ndarray kept) except -1:
        cdef cnp.npy_bool* is_kept = <cnp.npy_bool*>cnp.PyArray_DATA(kept)
        cdef Py_ssize_t i
        if getattr(self.encoder, "class_weight", None):
            for i in range(kept.shape[0]):
                is_kept[i] = is_kept[i] and not self.encoder.skips(self.encoded, i)
        self.order_array = kept.nonzero()[0]
        self.order = <Py_ssize_t*>cnp.PyArray_DATA(self.order_array)
        self.n_rows = len(self.order_array)
        return 0

    def open_for_fit(self, bint balanced):
        """Give a new model all the labels and names at once."""
        if self.n_rows < self.batch.n_rows:
            self.batch.check_finite()  # the passes check only the rows that they score
        self._sort_labels()
        if balanced:
            rows = self.order_array[:self.n_rows]
            self.encoder = (<LabelEncoder?>self.encoder).balanced(self.encoded, rows)
        self.grow_model()
        if self.model.standardizer is not None:
            self.model.fit_scaling(self.scaled, self.order, self.n_rows)
            self.scale()
        self.model.counters.n_fit_rows = self.batch.n_rows
        self.model.rule.start_fit(self.batch, self.order, self.n_rows)

    @property
    def scorer(self):
        return self.model.rule.scorer

    def release_points(self):
        """After how many rows a stream would stop to let go of spare names, if it might have any.

        That renumbers the features, so the rows that follow must be read again.
        """
        if not self.model.has_spare_names(self.pending.n_new_names):
            return []
        self.batch.check_finite()
        first = -(self.model.counters.n_seen + 1) % <object>ROUNDS_BETWEEN_RELEASES
        return (self.order_array[first::ROUNDS_BETWEEN_RELEASES] + 1).tolist()

    def labelled_rows(self):
        """(numbers, targets, weights). A target is a class's code, a row of flags, or a number."""
        weights = np.ones(self.batch.n_rows) if self.weight_array is None else self.weight_array
        codes = copy_to_array(self.encoded.codes.data, (self.encoded.n_codes,), np.int32)
        if not isinstance(self.encoder, LabelEncoder):
            encoded = copy_to_array(self.encoded.values.data, (self.batch.n_rows,), np.float64)
        elif self.encoder.is_exclusive():
            encoded, weights = codes, weights * (<LabelEncoder?>self.encoder).code_weights[codes]
        else:
            ends = copy_to_array(self.encoded.ends.data, (self.batch.n_rows + 1,), np.intp)
            encoded = np.zeros((self.batch.n_rows, self.encoder.n_labels), bool)
            encoded[np.repeat(np.arange(self.batch.n_rows), np.diff(ends)), codes] = True
        rows = np.sort(self.order_array)
        return rows, encoded[rows], weights[rows]

    def open_for_solver(self):
        self.batch.check_finite()
        self.batch = self.batch.for_random_access()

    cdef int grow_model(self) except -1:
        cdef Py_ssize_t n_outputs = self.n_labels if self.n_labels > 2 else self.encoder.n_outputs
        cdef Py_ssize_t n_features = self.pending.schema_size().n_features
        if n_features > self.model.rule.scorer.n_features:
            self.model.limits.check_features(n_features)
        if n_features > self.model.rule.scorer.n_features or (
            n_outputs > self.model.predictor.encoder.n_outputs
        ):
            self.model.rule.scorer.check_room(n_features, n_outputs)
        self.model.add_names(self.pending, self.batch.is_float32)
        if self.encoder is not self.model.predictor.encoder:
            self.model.grow_to(self.encoder)
        return 0

    cdef int _sort_labels(self) except -1:
        """Number the labels as if they had been given as `classes`."""
        if not self.encoded.new_labels:
            return 0
        labels = sorted(self.encoded.new_labels)
        cdef cnp.ndarray ranks = np.argsort([self.encoded.new_labels[label] for label in labels])
        cdef cnp.npy_intp* rank_of = <cnp.npy_intp*>cnp.PyArray_DATA(ranks)
        cdef int* codes = <int*>self.encoded.codes.data
        cdef Py_ssize_t position
        for position in range(self.encoded.n_codes):
            if codes[position] != SKIPPED:
                codes[position] = rank_of[codes[position]]
        self.encoder = self.encoder.including(labels, self.encoded.dtype)
        self.encoded.new_labels.clear()
        return 0


cdef int _require_rows(Py_ssize_t in_x, Py_ssize_t in_y) except -1:
    if in_x != in_y:
        raise ValueError(f"X and y have inconsistent numbers of samples: {in_x} and {in_y}")
    return 0


include "trainer.pxi"
