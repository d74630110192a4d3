"""Turns a 2-D array, a sparse matrix, a frame or a list of examples into a batch.

A frame is any object with `names`, and with `matrix(names)` and `records(names)` to give those
columns as a 2-D array (None unless all are numeric) or as a sequence of records.
"""

from itertools import islice

import numpy as np

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals

from winnowkit._core.input.batch cimport check_values
from winnowkit._core.input.dense cimport DenseBatch
from winnowkit._core.input.draft cimport Extent
from winnowkit._core.input.examples cimport ExampleBatch
from winnowkit._core.input.reader cimport Reader
from winnowkit._core.input.row cimport Row
from winnowkit._core.input.schema cimport POSITIONAL, UNDECIDED, Schema, unless_identity
from winnowkit._core.input.sparse cimport SparseBatch, is_sparse
from winnowkit._core.job cimport now
from winnowkit._core.lock cimport pause

from winnowkit._core.errors import InputTypeError, at_row

cnp.import_array()

cdef Py_ssize_t EXAMPLES_PER_CHUNK = 128
cdef double SECONDS_BETWEEN_PAUSES = 1e-3


cdef Batch read_for_scoring(X, Draft draft, Lock guard, bint merges_repeats):
    """`guard` keeps a learner from changing the vocabulary while it is being read."""
    return _read(X, draft, guard, None, merges_repeats)


cdef Batch read_for_learning(X, Draft draft, cnp.ndarray kept):
    """New names gather in the draft, but only those of rows where the Boolean `kept` is true."""
    return _read(X, draft, None, kept, True)


cdef Batch _read(X, Draft draft, Lock guard, cnp.ndarray kept, bint merges_repeats):
    cdef Schema schema = draft.schema
    if isinstance(X, (list, tuple)):
        return _read_examples(X, draft, guard, kept, merges_repeats)
    if isinstance(X, cnp.ndarray) or is_sparse(X):
        return _read_matrix(X, None, draft, kept)
    if schema.kind != POSITIONAL:
        return _read_frame(X, draft, guard, kept, merges_repeats)
    matrix = X.matrix(X.names)
    if matrix is None:
        raise InputTypeError(
            f"this {schema.learner_name} was trained on arrays, so a frame must be all numbers"
        )
    return _read_matrix(matrix, X.names, draft, kept)


cdef Batch _read_matrix(X, list column_names, Draft draft, cnp.ndarray kept):
    cdef bint has_unseen = draft.accept_array(X.shape[1])
    kind = DenseBatch if isinstance(X, cnp.ndarray) else SparseBatch
    cdef Batch batch = kind(X, draft.schema.array_indices)
    batch.has_unseen, batch.column_names = has_unseen and kept is None, column_names
    return batch


cdef Batch _read_frame(frame, Draft draft, Lock guard, cnp.ndarray kept, bint merges_repeats):
    cdef Schema schema = draft.schema
    if schema.kind == UNDECIDED:
        schema.become_named()
    names = _columns_in_order(frame, draft)
    matrix = frame.matrix(names)
    _acquire(guard)
    try:
        is_plain = matrix is not None and _has_plain_columns(matrix, names, schema)
        indices = [draft.number_index(name) for name in names] if is_plain else None
    finally:
        _release(guard)
    if indices is None:
        return _read_examples(frame.records(names), draft, guard, kept, merges_repeats)
    cdef Batch batch = DenseBatch(matrix, unless_identity(indices), names)
    batch.has_unseen = kept is None and draft.n_new_names > 0
    return batch


cdef list _columns_in_order(frame, Draft draft):
    """One order, whatever the frame's, so that reordering columns changes no bit."""
    trained = list(draft.schema.columns)
    if trained == frame.names:
        return trained
    given, known = set(frame.names), set(trained)
    missing = [name for name in trained if name not in given]
    if missing:
        raise ValueError(f"the frame lacks columns that the model was trained on: {missing!r:.300}")
    extra = [name for name in frame.names if name not in known]
    draft.new_columns = tuple(extra) or None
    return trained + extra


cdef bint _has_plain_columns(matrix, list names, Schema schema) except -1:
    """Whether each numeric column is simply one feature."""
    strangers = [j for j, name in enumerate(names) if schema.vocabulary.find(name) < 0]
    if schema.limits.skips_new_names and schema.width + len(strangers) > schema.limits.max_features:
        return False
    if schema.n_buckets or not schema.text_fields.isdisjoint(names):
        return False
    # A column of strings looks numeric when all of them are missing.
    if schema.allows_missing and strangers:
        return not np.isnan(matrix[:, strangers]).all(axis=0).any()
    return True


cdef Batch _read_examples(examples, Draft draft, Lock guard, cnp.ndarray kept, bint merges_repeats):
    cdef Reader reader = Reader(draft)
    cdef ExampleBatch batch = ExampleBatch()
    cdef double last_pause = now()
    reader.merges_repeats = merges_repeats
    remaining = iter(examples)
    while chunk := list(islice(remaining, EXAMPLES_PER_CHUNK)):
        _acquire(guard)
        try:
            for example in chunk:
                _append(batch, example, reader, kept)
        except (TypeError, ValueError) as error:
            raise at_row(error, batch.n_rows) from None
        finally:
            _release(guard)
        PyErr_CheckSignals()
        if now() - last_pause > SECONDS_BETWEEN_PAUSES:
            pause()  # this loop runs no bytecode, so other threads would never get the GIL
            last_pause = now()
    return batch


cdef int _append(ExampleBatch batch, example, Reader reader, cnp.ndarray kept) except -1:
    cdef Draft draft = reader.draft
    cdef Row row
    cdef Extent before = draft.extent()
    cdef bint learning = kept is not None
    if learning and batch.n_rows == kept.shape[0]:
        raise ValueError("X grew while it was being read")
    reader.read(example, &row)
    if batch.n_rows == 0:
        batch.single_precision = reader.single_precision
    row.has_unseen &= not learning
    if not learning:
        batch.has_unseen |= row.has_unseen
        draft.forget_since(before)
    elif not (<cnp.npy_bool*>cnp.PyArray_GETPTR1(kept, batch.n_rows))[0]:
        check_values(&row, None, draft.schema.allows_missing)
        row.size = 0
        if draft.has_news():
            draft.forget_since(before)
    return batch.append(&row, draft.extent())


cdef inline int _acquire(Lock guard) except -1:
    return 0 if guard is None else guard.acquire()


cdef inline void _release(Lock guard) noexcept:
    if guard is not None:
        guard.release()
