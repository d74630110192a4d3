"""Turns a 2-D array, a sparse matrix, a frame or a list of examples into a batch.

A frame is any object with `names`, and with `matrix(names)` and `records(names)` to give those
columns as a 2-D array (None unless all are numeric) or as dicts.
"""

from itertools import islice

import numpy as np

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals

from winnowkit._core.input.batch cimport check_values
from winnowkit._core.input.dense cimport DenseBatch
from winnowkit._core.input.examples cimport ExampleBatch
from winnowkit._core.input.reader cimport Extent
from winnowkit._core.input.row cimport Row
from winnowkit._core.input.schema cimport POSITIONAL, UNDECIDED, Schema, unless_identity
from winnowkit._core.input.sparse cimport SparseBatch, is_sparse
from winnowkit._core.job cimport now
from winnowkit._core.lock cimport pause

from winnowkit._core.errors import InputTypeError, at_row

cnp.import_array()

cdef Py_ssize_t EXAMPLES_PER_CHUNK = 128
cdef double SECONDS_BETWEEN_PAUSES = 1e-3


cdef Batch read_for_scoring(X, Reader reader, Lock guard):
    """`guard` keeps a learner from changing the vocabulary while it is being read."""
    return _read(X, reader, guard, None)


cdef Batch read_for_learning(X, Reader reader, cnp.ndarray kept):
    """New names gather in the reader, but only those of rows where the Boolean `kept` is true."""
    return _read(X, reader, None, kept)


cdef Batch _read(X, Reader reader, Lock guard, cnp.ndarray kept):
    cdef Schema schema = reader.schema
    if isinstance(X, (list, tuple)):
        return _read_examples(X, reader, guard, kept)
    if isinstance(X, cnp.ndarray) or is_sparse(X):
        return _read_matrix(X, None, reader, kept)
    if schema.kind != POSITIONAL:
        return _read_frame(X, reader, guard, kept)
    matrix = X.matrix(X.names)
    if matrix is None:
        raise InputTypeError(
            f"this {schema.learner_name} was trained on arrays, so a frame must be all numbers"
        )
    return _read_matrix(matrix, X.names, reader, kept)


cdef Batch _read_matrix(X, list column_names, Reader reader, cnp.ndarray kept):
    cdef bint has_unseen = reader.accept_array(X.shape[1])
    cdef Batch batch = (SparseBatch if is_sparse(X) else DenseBatch)(X, reader.schema.array_indices)
    batch.has_unseen, batch.column_names = has_unseen and kept is None, column_names
    return batch


cdef Batch _read_frame(frame, Reader reader, Lock guard, cnp.ndarray kept):
    cdef Schema schema = reader.schema
    if schema.kind == UNDECIDED:
        schema.become_named()
    trained = schema.columns
    given, known = set(frame.names), set(trained)
    missing = [name for name in trained if name not in given]
    if missing:
        raise ValueError(f"the frame lacks columns that the model was trained on: {missing!r:.300}")
    extra = [name for name in frame.names if name not in known]
    reader.new_columns = tuple(extra) or None
    # One order, whatever the frame's, so that reordering columns changes no bit.
    names = [*trained, *extra]

    matrix = frame.matrix(names)
    _acquire(guard)
    try:
        is_plain = matrix is not None and _has_plain_columns(matrix, names, schema)
        indices = [reader.number_index(name) for name in names] if is_plain else None
    finally:
        _release(guard)
    if indices is None:
        return _read_examples(frame.records(names), reader, guard, kept)
    cdef Batch batch = DenseBatch(matrix, unless_identity(indices), names)
    batch.has_unseen = kept is None and len(reader.new_names) > 0
    return batch


cdef bint _has_plain_columns(matrix, list names, Schema schema) except -1:
    """Whether each numeric column is simply one feature."""
    strangers = [j for j, name in enumerate(names) if schema.vocabulary.find(name) < 0]
    if schema.limits.skips_new_names and schema.width + len(strangers) > schema.limits.max_features:
        return False
    if schema.n_buckets or not schema.text_fields.isdisjoint(names):
        return False
    # A column of strings looks numeric when all of them are missing.
    return not (schema.allows_missing and np.isnan(matrix[:, strangers]).all(axis=0).any())


cdef Batch _read_examples(examples, Reader reader, Lock guard, cnp.ndarray kept):
    cdef ExampleBatch batch = ExampleBatch()
    cdef double last_pause = now()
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
    cdef Row row
    cdef Extent before = reader.extent()
    cdef bint learning = kept is not None
    if learning and batch.n_rows == kept.shape[0]:
        raise ValueError("X grew while it was being read")
    reader.read(example, &row)
    if batch.n_rows == 0:
        batch.single_precision = reader.single_precision
    row.has_unseen &= not learning
    if not learning:
        batch.has_unseen |= row.has_unseen
        reader.forget_since(before)
    elif not (<cnp.npy_bool*>cnp.PyArray_GETPTR1(kept, batch.n_rows))[0]:
        check_values(&row, None, reader.schema.allows_missing)
        row.size = 0
        if reader.has_news():
            reader.forget_since(before)
    return batch.append(&row, reader.extent())


cdef inline int _acquire(Lock guard) except -1:
    return 0 if guard is None else guard.acquire()


cdef inline void _release(Lock guard) noexcept:
    if guard is not None:
        guard.release()
