"""Turns a 2-D array, a sparse matrix, a frame or a list of examples into a batch.

A frame is a `winnowkit.base.frames.Frame`. A learner may change the schema at any time, so scoring
reads it only under the model's `state_lock`.
"""

from itertools import islice

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memcpy

from winnowkit._core.data.batch cimport RowStorage, Selection, check_values, selected
from winnowkit._core.data.matrices cimport DenseBatch, SparseBatch, is_sparse
from winnowkit._core.data.row cimport RawRow
from winnowkit._core.features.reader cimport ExampleReader, match_columns
from winnowkit._core.features.schema cimport (
    ANYTHING, NUMBERS, DeclaredFields, Indicators, Schema, unless_identity,
)
from winnowkit._core.features.vocabulary cimport HashedBatch
from winnowkit._core.runtime.locks cimport now, pause

from winnowkit._core.runtime.errors import InputTypeError, at_row

cnp.import_array()

include "example_batch.pxi"
include "indicated_batch.pxi"


cdef Py_ssize_t EXAMPLES_PER_CHUNK = 128
cdef double SECONDS_BETWEEN_PAUSES = 1e-3


cdef Batch read_for_scoring(X, PendingFeatures pending, Lock state_lock, bint merges_repeats):
    """Read a batch, holding `state_lock` so that no learner changes the vocabulary meanwhile."""
    return _read(X, pending, state_lock, None, merges_repeats)


cdef Batch read_for_learning(X, PendingFeatures pending, cnp.ndarray kept):
    """Read a batch, and add to `pending` the new names of the rows where `kept` is true."""
    return _read(X, pending, None, kept, True)


cdef Batch _read(
    X, PendingFeatures pending, Lock state_lock, cnp.ndarray kept, bint merges_repeats
):
    if isinstance(X, (list, tuple)):
        return _read_examples(X, pending, state_lock, kept, merges_repeats)
    if isinstance(X, cnp.ndarray) or is_sparse(X):
        return _read_matrix(X, None, pending, state_lock, kept)
    _acquire(state_lock)
    try:
        names, is_named = match_columns(X, pending, kept is not None)
    finally:
        _release(state_lock)
    if is_named:
        return _read_named(X, names, pending, state_lock, kept, merges_repeats)
    matrix = X.matrix(names) if names else None
    if matrix is not None:
        return _read_matrix(matrix, names, pending, state_lock, kept)
    if any([type(name) is str for name in names]):
        raise InputTypeError(
            f"this {pending.schema.learner_name} reads a frame by position, so it must be all "
            "numbers"
        )
    rows = [list(record.values()) for record in X.dicts(names)]  # objects may be numbers
    return _read_examples(rows, pending, state_lock, kept, merges_repeats)


cdef Batch _as_batch(matrix, cnp.ndarray features, list names, Py_ssize_t width):
    """Wrap a matrix, and check its real width, since compiled code trusts that."""
    kind = DenseBatch if isinstance(matrix, cnp.ndarray) else SparseBatch
    cdef Batch batch = kind(matrix, features)
    if batch.width != width:
        raise ValueError("X changed while it was being read")
    batch.column_names = names
    return batch


cdef Batch _read_matrix(X, list names, PendingFeatures pending, Lock state_lock, cnp.ndarray kept):
    cdef Py_ssize_t width = X.shape[1]
    cdef bint has_unseen
    _acquire(state_lock)
    try:
        has_unseen, features = pending.accept_array(width), pending.schema.array_indices
    finally:
        _release(state_lock)
    cdef Batch batch = _as_batch(X, features, names, width)
    batch.has_unseen = has_unseen and kept is None
    if pending.schema.n_buckets:
        return HashedBatch(batch, pending.schema.n_buckets)
    return _with_indicators(batch, pending, state_lock, kept)


cdef Batch _read_named(
    frame, list names, PendingFeatures pending, Lock state_lock, cnp.ndarray kept,
    bint merges_repeats,
):
    cdef Schema schema = pending.schema
    cdef list declared = _declared_columns(names, schema.declared)
    may_be_plain = names and not (schema.n_buckets or schema.declared.n_crosses or declared)
    matrix = frame.matrix(names) if may_be_plain else None
    pending.reads_table, pending.n_columns = True, len(names)
    _acquire(state_lock)
    try:
        is_plain = matrix is not None and _has_plain_columns(matrix, names, pending, kept)
        indices = [pending.number_index(name) for name in names] if is_plain else None
    finally:
        _release(state_lock)
    if indices is None:
        records = frame.records(names, declared, not schema.is_version_1)
        return _read_examples(records, pending, state_lock, kept, merges_repeats)
    batch = _as_batch(matrix, unless_identity(indices), names, len(names))
    return _with_indicators(batch, pending, state_lock, kept)


cdef list _declared_columns(list names, DeclaredFields declared):
    """Those that are not numbers, whatever they hold."""
    if not declared.needs_names:
        return []
    return [name for name in names if declared.role_of(name) not in (ANYTHING, NUMBERS)]


cdef bint _has_plain_columns(
    matrix, list names, PendingFeatures pending, cnp.ndarray kept
) except -1:
    """Whether each numeric column is simply one feature."""
    cdef Schema schema = pending.schema
    unknown = [j for j, name in enumerate(names) if schema.vocabulary.index_of(name) < 0]
    if schema.limits.skips_new_names and unknown:
        if schema.width + len(unknown) > schema.limits.max_features:
            return False
    if not (schema.allows_missing and unknown):
        return True
    if kept is None:
        return False
    # A column of strings looks numeric when all of them are missing. And a stream takes each name
    # with its first value, however it is cut into batches.
    start, stop = 0, matrix.shape[0]
    if pending.in_stream and stop:
        start = kept.argmax()
        stop = start + 1
    if not is_sparse(matrix):
        return not np.isnan(matrix[start:stop, unknown]).all(axis=0).any()
    values = slice(matrix.indptr[start], matrix.indptr[stop])
    missing = matrix.indices[values][np.isnan(matrix.data[values])]
    return not (np.bincount(missing, minlength=len(names))[unknown] == stop - start).any()


cdef Batch _read_examples(
    examples, PendingFeatures pending, Lock state_lock, cnp.ndarray kept, bint merges_repeats
):
    cdef ExampleReader reader = ExampleReader(pending)
    cdef ExampleBatch batch = ExampleBatch()
    cdef double last_pause = now()
    reader.records.merges_repeats, reader.records.learning = merges_repeats, kept is not None
    remaining = iter(examples)
    while chunk := list(islice(remaining, EXAMPLES_PER_CHUNK)):
        _acquire(state_lock)
        try:
            for example in chunk:
                _append(batch, example, reader, kept)
        except (TypeError, ValueError) as error:
            raise at_row(error, batch.n_rows) from None
        finally:
            _release(state_lock)
        PyErr_CheckSignals()
        if now() - last_pause > SECONDS_BETWEEN_PAUSES:
            pause()  # this loop runs no bytecode, so other threads would never get the GIL
            last_pause = now()
    return batch


cdef int _append(ExampleBatch batch, example, ExampleReader reader, cnp.ndarray kept) except -1:
    cdef PendingFeatures pending = reader.pending
    cdef Row row
    cdef SchemaSize before = pending.schema_size()
    cdef bint learning = kept is not None
    if learning and batch.n_rows == kept.shape[0]:
        raise ValueError("X grew while it was being read")
    cdef Py_ssize_t n_columns = pending.n_columns
    reader.read(example, &row)
    if batch.n_rows == 0:
        batch.is_float32 = reader.is_float32
    row.has_unseen &= not learning
    if not learning:
        batch.has_unseen |= row.has_unseen
        pending.forget_since(before)
    elif not (<cnp.npy_bool*>cnp.PyArray_GETPTR1(kept, batch.n_rows))[0]:
        check_values(&row, None, pending.schema.allows_missing)
        row.size, pending.n_columns = 0, n_columns
        if pending.has_changes():
            pending.forget_since(before)
    else:
        pending.n_columns = n_columns if batch.has_kept_row else pending.n_columns  # of the first
        batch.has_kept_row = True
    return batch.append(&row, reader.is_record, pending.schema_size())


cdef inline int _acquire(Lock state_lock) except -1:
    return 0 if state_lock is None else state_lock.acquire()


cdef inline void _release(Lock state_lock) noexcept:
    if state_lock is not None:
        state_lock.release()
