"""The driver of every linear learner: score an example, then let the rule update the weights."""

import numpy as np

cimport cython
from libc.float cimport DBL_MAX
from libc.math cimport (
    INFINITY, M_LN2, copysign, exp, fabs, hypot, isfinite, log2, nextafter, pow, sqrt,
)

from winnowkit._core.data.row cimport RawRow, feature_at
from winnowkit._core.features.moments cimport Responses
from winnowkit._core.features.scaling cimport Rescaling
from winnowkit._core.linear.table cimport (
    CONSTANT, FeatureArray, WeightView, measure_one_output, score_with_current,
)
from winnowkit._core.runtime.machine cimport choose
from winnowkit._core.runtime.state cimport read_number, require
from winnowkit._core.scorer cimport (
    LARGEST_WEIGHT, Scratch, check_scores, prefetch_ahead, refuse_overflow,
)
from winnowkit._core.simd.dispatch cimport row_loops
from winnowkit._core.simd.loops cimport Balance, Dots, Table
from winnowkit._core.targets.chunk cimport Chunk, response_in


cdef class LinearRule(UpdateRule):
    """A subclass makes its table, with any arrays that it needs, and writes `update`."""

    def __init__(self, WeightTable table not None, *, halflife=None):
        self.scorer, self.symmetric, self.averages = table, True, table.is_averaged
        self.round_growth = 1 if halflife is None else 2.0 ** (1.0 / halflife)
        self.fit_intercept, self.current_scores = True, Buffer()

    cdef int update(self, WeightTable table, const Example* example) except -1 nogil:
        """Learn one example, and return whether the weights changed.

        If they would go past LARGEST_WEIGHT, change nothing and call `refuse_overflow`.
        """
        with gil:
            raise NotImplementedError

    def merged(self, list states, list shares):
        """A merged model's share of what `state` gives. By default it is the first model's."""
        return {key: states[0][key] for key in self.state()}

    def rescaled(self, dict state, Rescaling rescaling):
        """A saved state whose weights suit the new scaling."""
        cdef WeightTable table = self.scorer
        state = state | {name: state[name].copy() for name in table.array_names if name in state}
        _rescale_weights(self, state, rescaling)
        return state

    cdef int rescale(self, Rescaling rescaling) except -1:
        (<WeightTable?>self.scorer).watch.is_on = self.averages
        return _rescale_weights(self, self.scorer.state(), rescaling)

    cdef int learn_chunk(self, Chunk* chunk, Scratch scratch) except -1 nogil:
        return _learn_chunk(self, <WeightTable>self.scorer, chunk, scratch)


cdef int _rescale_weights(LinearRule rule, dict state, Rescaling rescaling) except -1:
    cdef WeightTable table = rule.scorer
    if table.binarizes or not (state["weights"].size and rescaling.changes_anything()):
        return 0
    for name in table.array_names[:1 + table.is_averaged]:
        if name in state:  # a snapshot has only weights
            rescaling.adjust(state[name], rule.fit_intercept)
    return table.derive_arrays(state, slice(None))


cdef inline int _learn_chunk(
    LinearRule rule, WeightTable table, Chunk* chunk, Scratch scratch
) except -1 nogil:
    cdef Py_ssize_t k
    for k in range(chunk.count):
        prefetch_ahead(chunk, k)
        _end_round(rule, table, chunk, _learn_example(rule, table, chunk, k, scratch))
    return 0


cdef inline int _learn_example(
    LinearRule rule, WeightTable table, Chunk* chunk, Py_ssize_t k, Scratch scratch
) except -1 nogil:
    cdef WeightView view = table.view(False)
    cdef double* scores = chunk.scores + k * chunk.stride
    cdef Row row
    scratch.widened.widen(chunk.rows + k, &row)
    if view.n_outputs == 0:  # a multi-label model that has seen no label yet
        table.score(&row, scratch, scores)
        return check_scores(scores, 0)
    table.prepare(&row, scratch)
    cdef const double* current = score_with_current(
        &view, &row, scores, rule.current_scores.doubles(view.n_outputs)
    )
    check_scores(scores, view.n_outputs)
    cdef Example example = Example(
        &row, current, scores, chunk.targets + k * chunk.stride, response_in(chunk, k),
        chunk.is_exclusive,
    )
    cdef bint changed = rule.update(table, &example)
    if table.may_catch_up():
        table.catch_up(scores, current, example.targets, chunk.is_exclusive)
    return changed


cdef inline void _end_round(
    LinearRule rule, WeightTable table, Chunk* chunk, bint changed
) noexcept nogil:
    if rule.averages:
        table.end_round(rule.round_growth)
    chunk.n_updates += changed
    chunk.n_learned += 1


include "margin.pxi"
include "perceptron.pxi"
include "winnow.pxi"
include "balanced_winnow.pxi"
include "adaptive.pxi"
include "logistic.pxi"
include "regression.pxi"
