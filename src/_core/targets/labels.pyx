"""The labels of a classifier: their type, their order and their weights."""

from bisect import bisect
from collections.abc import Set

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.dict cimport PyDict_GetItemWithError
from cpython.number cimport PyNumber_Index
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_KIND
from libc.math cimport INFINITY, copysign
from libc.stdint cimport int64_t

from winnowkit._core.data.matrices cimport is_sparse
from winnowkit._core.data.values cimport check_can_be_saved
from winnowkit._core.runtime.machine cimport choose
from winnowkit._core.runtime.memory cimport copy_to_array, copy_to_buffer
from winnowkit._core.runtime.state cimport read_array, read_count, read_value, require
from winnowkit._core.simd.dispatch cimport row_loops
from winnowkit._core.simd.loops cimport Ranking
from winnowkit._core.targets.chunk cimport weight_in
from winnowkit._core.targets.encoder cimport SKIPPED

from winnowkit._core.runtime.errors import InputTypeError, at_row, check_same
from winnowkit._core.runtime.locks import no_fork

cnp.import_array()

# Predictions keep these dtypes. Strings get whatever width they need.
cdef frozenset DTYPES = frozenset([np.dtype(code).name for code in "?bhiqBHIQefdO"])
# An array of strings gives each row the room of the longest, so past this it holds objects.
cdef Py_ssize_t LONGEST_IN_ARRAY = 128


cdef object _plain(y):
    """The label as a bool, an int, a whole float or a str."""
    if type(y) is int or type(y) is str or type(y) is bool:
        return y
    if isinstance(y, cnp.integer):
        return PyNumber_Index(y)
    if isinstance(y, str):
        return str.__str__(y)
    if isinstance(y, (float, cnp.floating)):
        if not float(y).is_integer():
            raise ValueError(
                f"Unknown label type: {'NaN' if y != y else y} is continuous or missing, but a "
                "label must be a whole number, a string or a Boolean"
            )
        return float(y) + 0.0
    if isinstance(y, (int, np.bool_)):
        return int(y) if isinstance(y, int) else bool(y)
    raise InputTypeError(
        f"Unknown label type: a label must be a whole number, a string or a Boolean, not {y!r:.60}"
    )


cdef object _like(label, example):
    """The label in the type of the labels that came before it."""
    if type(label) is type(example):
        return label
    if type(label) is not str and type(example) is not str and abs(label) < 1e300:
        if type(example)(label) == label:
            return type(example)(label)
    raise InputTypeError(
        f"label {label!r:.60} does not go with earlier labels such as {example!r:.60}"
    )


cdef bint _holds(dtype, list labels) except -1:
    if dtype.kind not in "iu" or not labels:
        return True
    return np.iinfo(dtype).min <= min(labels) and max(labels) <= np.iinfo(dtype).max


cdef list _distinct_labels(classes):
    labels = [_plain(label) for label in classes]
    return sorted({_like(label, labels[0]) for label in labels})


cdef class LabelEncoder(TargetEncoder):
    def __cinit__(self):
        self.labels, self.codes, self.class_weight = [], {}, {}
        self.ranking, self.code_weights = np.empty(0, np.intp), np.empty(0)
        self.largest_weight, self.weight_scale = np.inf, 1

    @property
    def classes(self):
        return self.by_code()[self.ranking]

    @property
    def output_order(self):
        return self.ranking.copy()

    cdef LabelEncoder blank(self):
        """An encoder of the same kind, with no labels."""
        raise NotImplementedError

    cdef int arrange_outputs(self) except -1:
        self.n_outputs = self.n_labels
        return 0

    cdef LabelEncoder _remade(self, list new_labels, dtype, dict class_weight, bint closed):
        cdef LabelEncoder encoder = self.blank()
        encoder.labels = self.labels + new_labels
        encoder.n_labels = len(encoder.labels)
        encoder.n_bytes, encoder.longest_label = self.n_bytes, self.longest_label
        for label in new_labels:
            check_can_be_saved(label)
            if type(label) is str:
                encoder.n_bytes += len(label) * PyUnicode_KIND(label)
                encoder.longest_label = max(encoder.longest_label, len(label))
        encoder.codes = self.codes.copy()
        encoder.codes.update(zip(new_labels, range(self.n_labels, encoder.n_labels)))

        ordered = sorted(new_labels)
        encoder.ranking = np.array([encoder.codes[label] for label in ordered], np.intp)
        if self.labels:
            places = [bisect(self.ranking, label, key=self.labels.__getitem__) for label in ordered]
            encoder.ranking = np.insert(self.ranking, places, encoder.ranking)
        encoder.ranked = <const cnp.npy_intp*>cnp.PyArray_DATA(encoder.ranking)

        encoder.class_weight, encoder.largest_weight = class_weight, self.largest_weight
        heaviest = max(class_weight.values(), default=1)
        encoder.weight_scale = (
            self.largest_weight / heaviest if heaviest > self.largest_weight else 1
        )
        weighed = self.code_weights if class_weight is self.class_weight else np.empty(0)
        given = [float(class_weight.get(label, 1)) for label in encoder.labels[len(weighed):]]
        encoder.code_weights = np.append(weighed, np.multiply(given, encoder.weight_scale))
        encoder.weights = <const double*>cnp.PyArray_DATA(encoder.code_weights)

        encoder.closed, encoder.dtype, encoder.keeps_apart = closed, self.dtype, self.keeps_apart
        if self.dtype is None and not self.labels and dtype is not None and dtype.name in DTYPES:
            encoder.dtype = np.dtype(dtype.name)
        encoder.arrange_outputs()
        return encoder

    cdef TargetEncoder including(self, list labels, dtype):
        return self._remade(labels, dtype, self.class_weight, self.closed)

    cpdef LabelEncoder weighted(self, dict class_weight):
        try:
            class_weight = {_plain(label): weight for label, weight in class_weight.items()}
        except ValueError as error:
            raise type(error)(f"class_weight: {error}") from None
        return self._remade([], None, class_weight, self.closed)

    cdef LabelEncoder apart(self):
        """This encoder, with an output for each class."""
        cdef LabelEncoder encoder = self._remade([], None, self.class_weight, self.closed)
        encoder.keeps_apart = True
        encoder.arrange_outputs()
        return encoder

    def other_codes(self, label):
        """The codes of all the classes but this one."""
        others = np.delete(np.arange(self.n_labels), self.known_code(label))
        if not len(others):
            raise ValueError(f"{label!r:.60} is the only class, so it cannot be forgotten")
        return others

    def with_codes(self, dict state, codes, bint keeps_apart):
        """The part of a saved state that changes if only these classes are kept."""
        labels = [state["labels"][code] for code in codes.tolist()]
        return {"labels": labels, "keeps_apart": keeps_apart and len(labels) <= 2}

    cpdef LabelEncoder closed_on(self, classes):
        """This encoder with exactly these labels, and no more to come."""
        labels = _distinct_labels(classes)
        if not labels:
            raise ValueError("classes is empty")
        if self.labels:
            labels = [_like(label, self.labels[0]) for label in labels]
        new_labels = [label for label in labels if label not in self.codes]
        if len(labels) - len(new_labels) < self.n_labels or (self.closed and new_labels):
            raise ValueError(
                f"classes={labels!r:.200} does not match the model's {sorted(self.labels)!r:.200}"
            )
        if self.closed:
            return self
        return self._remade(new_labels, getattr(classes, "dtype", None), self.class_weight, True)

    cdef LabelEncoder balanced(self, EncodedTargets encoded, cnp.ndarray rows):
        """This encoder, with weights that even out the classes of these rows."""
        cdef cnp.ndarray tally = np.zeros(self.n_labels)
        cdef Py_ssize_t i
        for i in rows.tolist():
            self.count_labels(encoded, i, <double*>cnp.PyArray_DATA(tally))
        present = np.flatnonzero(tally)
        weights = self.balanced_weights(tally[present], len(rows))
        return self.weighted(dict(zip([self.labels[code] for code in present], weights.tolist())))

    cdef void count_labels(self, EncodedTargets encoded, Py_ssize_t i, double* tally) noexcept:
        tally[(<int*>encoded.codes.data)[i]] += 1

    def balanced_weights(self, counts, Py_ssize_t n_rows):
        return n_rows / (len(counts) * counts)

    cdef int code_of(self, y, bint kept, EncodedTargets encoded) except -2:
        cdef PyObject* code = PyDict_GetItemWithError(self.codes, _plain(y))
        return <object>code if code != NULL else self._new_code(y, kept, encoded)

    cdef int _new_code(self, y, bint kept, EncodedTargets encoded) except -2:
        label = _plain(y)
        if label in encoded.new_labels:
            return encoded.new_labels[label]
        if self.closed:
            return self.known_code(label)
        if self.labels or encoded.new_labels:
            label = _like(label, next(iter(self.labels or encoded.new_labels)))
        elif isinstance(y, cnp.generic):
            encoded.dtype = y.dtype
        if not kept:
            return SKIPPED
        check_can_be_saved(label)
        return encoded.new_labels.setdefault(label, self.n_labels + len(encoded.new_labels))

    cdef list sorted_labels(self):
        cdef Py_ssize_t rank
        return [self.labels[self.ranked[rank]] for rank in range(self.n_labels)]

    cdef int known_code(self, label) except -1:
        if _plain(label) not in self.codes:
            raise ValueError(
                f"label {label!r:.60} is not one of the classes {self.sorted_labels()!r:.200}"
            )
        return self.codes[_plain(label)]

    cdef cnp.ndarray by_code(self):
        if self._by_code is None and self.longest_label > LONGEST_IN_ARRAY:
            self._by_code = np.array(self.labels, object)
        if self._by_code is None:
            # NumPy would round huge integers and drop a string's trailing NULs.
            for dtype in (self.dtype, None, object):
                if dtype is not None and not _holds(np.dtype(dtype), self.labels):
                    continue
                try:
                    with np.errstate(over="ignore"):
                        array = np.array(self.labels, object).astype(dtype) if dtype else (
                            np.array(self.labels)
                        )
                except (OverflowError, ValueError):
                    continue
                if repr(array.tolist()) == repr(self.labels):
                    self._by_code = array
                    break
        return self._by_code

    cdef void write_ranked(
        self, const double* scores, Py_ssize_t stride, Py_ssize_t n_rows, double* out
    ) noexcept nogil:
        cdef Py_ssize_t i, rank
        for i in range(n_rows):
            for rank in range(self.n_labels):
                out[i * self.n_labels + rank] = scores[i * stride + self.ranked[rank]]

    cdef cnp.ndarray ranked_scores(self, const double* scores):
        cdef cnp.npy_intp size = self.n_labels
        cdef cnp.ndarray out = cnp.PyArray_EMPTY(1, &size, cnp.NPY_FLOAT64, False)
        self.write_ranked(scores, 0, 1, <double*>cnp.PyArray_DATA(out))
        return out

    cdef dict state(self):
        return {
            "labels": self.labels[:],
            "label_dtype": None if self.dtype is None else self.dtype.name,
            "closed": self.closed,
            "keeps_apart": self.keeps_apart,
            "class_weight": [[_plain(key), float(w)] for key, w in self.class_weight.items()],
        }

    def restored(self, dict state):
        labels = read_value(state, "labels", list)
        require(len({type(label) for label in labels}) <= 1, "labels")
        require(len(labels) > 0 or state["form"] == "sets", "labels")
        require(len(_distinct_labels(labels)) == len(labels), "labels")
        dtype = read_value(state, "label_dtype", (str, type(None)))
        require(dtype is None or dtype in DTYPES, "label_dtype")
        class_weight = {_plain(key): w for key, w in read_value(state, "class_weight", list)}
        require(all([0 <= weight < np.inf for weight in class_weight.values()]), "class_weight")
        cdef LabelEncoder blank = self.blank()
        blank.largest_weight = self.largest_weight
        blank.keeps_apart = "keeps_apart" in state and read_value(state, "keeps_apart", bool)
        return blank._remade(
            labels, dtype and np.dtype(dtype), class_weight, read_value(state, "closed", bool)
        )

    def merged(self, list states):
        check_same("the form of y", [state["form"] for state in states])
        labels = [state["labels"] for state in states]
        if states[0]["form"] in ("indicator", "sparse"):
            check_same("the columns of y", [sorted(own) for own in labels])
        check_same("the type of their labels", [type(own[0]).__name__ for own in labels if own])
        dtypes = {state["label_dtype"] for state in states}
        return {
            **self.state(),
            "labels": sorted(set().union(*labels)),
            "label_dtype": dtypes.pop() if len(dtypes) == 1 else None,
            "closed": all([state["closed"] for state in states]),
            "keeps_apart": any([state.get("keeps_apart") for state in states]),
        }

    def outputs_for(self, LabelEncoder merged):
        wanted = _labels_of_outputs(merged)
        sources = {label: (output, 1) for output, label in enumerate(_labels_of_outputs(self))}
        cdef bint splits = False
        if _shares_output(self) and (<SingleLabel>self).symmetric:
            splits = len(wanted) > 1  # negated, the shared output is the other class's
            sources = dict.fromkeys(self.labels if splits else wanted, (0, -1)) | sources
        moves = np.array([sources.get(label, (0, 0)) for label in wanted], np.intp)
        return (*moves.reshape(-1, 2).T, splits)


cdef bint _shares_output(LabelEncoder encoder) except -1:
    return isinstance(encoder, SingleLabel) and encoder.shared


cdef list _labels_of_outputs(LabelEncoder encoder):
    """The label that each output's positive scores stand for."""
    if not _shares_output(encoder):
        return encoder.labels
    return [max(encoder.labels) if (<SingleLabel>encoder).symmetric else 1]


def form_of(dict state):
    """The form of y that a saved LabelEncoder learned."""
    return state["form"]


include "single_label.pxi"
include "multi_label.pxi"
include "balance.pxi"
