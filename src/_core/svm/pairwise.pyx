"""A trained support vector classifier: one machine for each pair of classes, and their votes."""

from itertools import combinations

import numpy as np

cimport cython
cimport numpy as cnp
from libc.float cimport DBL_MAX, FLT_MAX
from libc.math cimport fabs

from winnowkit._core.data.batch cimport Batch
from winnowkit._core.data.row cimport Row
from winnowkit._core.features.moments cimport RunningMoments, moments_of, scale_gamma
from winnowkit._core.kernel.driver cimport KernelRule
from winnowkit._core.kernel.engine.queries cimport LAPLACIAN, RBF
from winnowkit._core.kernel.engine.vectors cimport VectorArrays, VectorSet
from winnowkit._core.kernel.support cimport KernelScratch, SupportSet
from winnowkit._core.learning.training cimport TrainingSet
from winnowkit._core.runtime.interrupts cimport Interruptible
from winnowkit._core.runtime.memory cimport copy_from_array, copy_to_array, round_up
from winnowkit._core.runtime.state cimport read_array, read_indices, read_value, require
from winnowkit._core.scorer cimport Scorer
from winnowkit._core.simd.dispatch cimport row_loops, tile_loops64
from winnowkit._core.simd.loops cimport Sums, Term, Weights
from winnowkit._core.svm.solver cimport fill_vectors

from winnowkit._core.runtime.errors import overflow
from winnowkit._core.svm.solver import KernelMatrix

cnp.import_array()


@cython.final
cdef class PairwiseSet(SupportSet):
    """A class's score is its votes, plus less than a third for its confidence.

    Vectors are grouped by class, and have a coefficient for each other class, as in LIBSVM. Once
    compressed they belong to no class, and the table has an output for each pair.
    """

    cdef cnp.ndarray counts  # of vectors in each class; None once compressed
    cdef cnp.ndarray intercepts  # for each pair; None if the table has them
    cdef Py_ssize_t n_classes
    cdef bint gives_pairs

    @property
    def n_support(self):
        return None if self.counts is None else self.counts.copy()

    def set_solution(self, TrainingSet source, cnp.ndarray rows, counts, dual_coef, intercepts):
        """Store these rows as the vectors. With two classes, a positive score means the second."""
        cdef const Py_ssize_t* numbers = <Py_ssize_t*>cnp.PyArray_DATA(rows)
        fill_vectors(self.vectors, source.batch, numbers, len(rows), Interruptible())
        self.table.resize(len(rows), len(dual_coef))
        self.table.set_coefficients(slice(None), dual_coef, self._group(counts, intercepts))
        if self.n_classes == 2:
            self.to_primal()

    def set_grouped_terms(self, VectorArrays vectors not None, counts, dual_coef, intercepts):
        """Like `set_solution`, for vectors that come from elsewhere."""
        self.replace_terms(vectors, dual_coef, self._group(counts, intercepts), len(counts) - 1)

    cdef object _group(self, counts, intercepts):
        """Note the vectors in each class, and return the intercepts that go in the table."""
        self.counts, self.n_classes = np.array(counts, np.int64), len(counts)
        self.intercepts = np.array(intercepts) if self.n_classes > 2 else None
        return intercepts if self.intercepts is None else np.zeros(self.n_classes - 1)

    def set_terms(self, VectorArrays vectors not None, coefficients, intercepts):
        """Replace the terms by a row of coefficients for each pair, and vectors of no class."""
        self.replace_terms(vectors, coefficients, intercepts, self._n_pairs())
        self.counts = self.intercepts = None

    def dual_coefficients(self):
        """(dual_coef, intercepts) as LIBSVM lays them out, or by pairs once compressed."""
        coefficients, intercepts = self.table.coefficients(slice(None))
        return coefficients, intercepts if self.intercepts is None else self.intercepts.copy()

    def coefficients(self, outputs):
        """Return a row for each pair, whatever `outputs` says."""
        packed, intercepts = self.dual_coefficients()
        return np.array([self._pair(packed, pair) for pair in self._pairs()]), intercepts

    cdef list _pairs(self):
        return list(enumerate(combinations(range(self.n_classes), 2)))

    cdef object _pair(self, packed, tuple pair):
        number, (first, second) = pair
        if self.intercepts is None:
            return packed[number]
        owners = np.repeat(np.arange(self.n_classes), self.counts)
        return packed[second - 1] * (owners == first) + packed[first] * (owners == second)

    cdef Py_ssize_t explain_values(
        self, const Row* values, Py_ssize_t output, KernelScratch scratch, double* written
    ) except -1:
        """The vectors explain the confidence. The votes are one more contribution."""
        if self.n_classes == 2:
            return SupportSet.explain_values(self, values, output, scratch, written)
        kernel = copy_to_array(values.values, (values.size,), np.float64)
        packed, intercepts = self.dual_coefficients()
        parts, intercept, votes = np.zeros(values.size), 0.0, 0.0
        for number, pair in self._pairs():
            if output in pair:
                sign = 1 if output == pair[0] else -1
                terms = self._pair(packed, (number, pair)) * kernel
                votes += (terms.sum() + intercepts[number] >= 0) == (sign > 0)
                parts, intercept = parts + sign * terms, intercept + sign * intercepts[number]
        share = 1 / (3 * (abs(parts.sum() + intercept) + 1))
        copy_from_array(np.append(share * parts, [votes, share * intercept]), written)
        return 1

    cdef object key_of_part(self, Py_ssize_t position):
        return position if position < self.vectors.n_slots else "(votes)"

    def with_outputs(self, dict state, outputs):
        """The part of a saved state that changes if only the pairs of these classes are kept."""
        pairs = [pair for _, pair in self._pairs()]
        kept = np.flatnonzero(np.isin(pairs, outputs).all(axis=1))
        weights, counts, changed = state["weights"], state.get("n_support"), {}
        if counts is None:
            weights = weights[:, kept]
        else:
            owners = np.repeat(np.arange(self.n_classes), counts)
            slots = np.flatnonzero(np.isin(owners, outputs))
            # A vector's columns are the classes other than its own.
            others = np.array([outputs[outputs != owner] for owner in outputs])
            columns = others - (others > outputs[:, None])
            columns = columns[np.searchsorted(outputs, owners[slots])]
            changed = self.with_slots(state, slots) | {"n_support": counts[outputs]}
            changed["pair_intercepts"] = intercepts = state["pair_intercepts"][kept]
            weights = np.vstack([
                intercepts if len(kept) == 1 else np.zeros(len(outputs) - 1),
                np.take_along_axis(changed["weights"][1:], columns, 1),
            ])
        # With two classes, a positive score means the second.
        return changed | {"weights": -weights if len(kept) == 1 else weights}

    def by_pairs(self):
        """A scorer on the same memory that gives each pair's score, above zero for its first."""
        cdef PairwiseSet twin = PairwiseSet.__new__(PairwiseSet)
        twin.vectors, twin.table, twin.limits = self.vectors, self.table, self.limits
        twin.counts, twin.intercepts, twin.n_classes = self.counts, self.intercepts, self.n_classes
        twin.n_features, twin.n_outputs, twin.gives_pairs = self.n_features, self._n_pairs(), True
        return twin

    cdef inline Py_ssize_t _n_pairs(self) noexcept nogil:
        return self.n_classes * (self.n_classes - 1) // 2

    cdef int combine(
        self, const double* kernel_values, Py_ssize_t n_rows, Py_ssize_t stride, double* scores,
        KernelScratch scratch,
    ) except -1 nogil:
        if self.n_classes == 2:
            return SupportSet.combine(self, kernel_values, n_rows, stride, scores, scratch)
        cdef Py_ssize_t i, pair_stride = round_up(self._n_pairs(), 8)
        cdef double* pairs = scores
        if not self.gives_pairs:
            pairs = scratch.other_scores.doubles(n_rows * pair_stride)
        if self.intercepts is None:
            SupportSet.combine(self, kernel_values, n_rows, stride, pairs, scratch)
        else:
            self._score_pairs(kernel_values, n_rows, stride, pairs, scratch)
        if not self.gives_pairs:
            for i in range(n_rows):
                self._vote(pairs + i * pair_stride, scores + i * self.score_stride(), scratch)
        return 0

    cdef int _score_pairs(
        self, const double* kernel_values, Py_ssize_t n_rows, Py_ssize_t stride, double* pairs,
        KernelScratch scratch,
    ) except -1 nogil:
        cdef const cnp.int64_t* counts = <cnp.int64_t*>cnp.PyArray_DATA(self.counts)
        cdef const double* intercepts = <double*>cnp.PyArray_DATA(self.intercepts)
        cdef Py_ssize_t first, second, pair, start = 0, k = self.n_classes
        cdef Py_ssize_t width = round_up(k - 1, 8)
        cdef double* parts = scratch.other_values.doubles(n_rows * k * width)
        cdef Sums sums = Sums(
            term=Term.PRODUCT, table=Weights(NULL, NULL, 0), table_stride=self.table.stride,
            n_columns=k - 1, queries=NULL, features=NULL, features_index_queries=False,
            n_queries=n_rows, n_features=0, query_stride=stride, out=NULL, out_stride=k * width,
        )
        for first in range(k):
            sums.table.current = self.table.weights + start * self.table.stride
            sums.queries, sums.n_features = kernel_values + start, counts[first]
            sums.out = parts + first * width
            tile_loops64.sums(&sums)
            start += counts[first]
        for _ in range(n_rows):
            pair = 0
            for first in range(k):
                for second in range(first + 1, k):
                    pairs[pair] = parts[first * width + second - 1] + parts[second * width + first]
                    pairs[pair] += intercepts[pair]
                    pair += 1
            parts += k * width
            pairs += round_up(pair, 8)
        return 0

    cdef int _vote(
        self, const double* pairs, double* scores, KernelScratch scratch
    ) except -1 nogil:
        cdef Py_ssize_t first, second, k = self.n_classes
        cdef int* votes = scratch.prepared.indices.ints(k)
        cdef bint wins
        for first in range(k):
            scores[first], votes[first] = 0, 0
        for first in range(k):
            for second in range(first + 1, k):
                wins = pairs[0] >= 0
                votes[first] += wins
                votes[second] += not wins
                scores[first] += pairs[0]
                scores[second] -= pairs[0]
                pairs += 1
            scores[first] = votes[first] + scores[first] / (3 * (fabs(scores[first]) + 1))
        return 0

    cdef Scorer copy(self):
        cdef PairwiseSet twin = SupportSet.copy(self)
        twin.counts, twin.intercepts, twin.n_classes = self.counts, self.intercepts, self.n_classes
        return twin

    cdef dict state(self):
        own = {"n_support": self.counts, "pair_intercepts": self.intercepts}
        return {**SupportSet.state(self), **{k: v for k, v in own.items() if v is not None}}

    cdef int restore(self, dict state, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1:
        self.n_classes = max(n_outputs, 2)
        grouped = "n_support" in state
        n_columns = self.n_classes - 1 if grouped else self._n_pairs()
        SupportSet.restore(self, state, n_features, n_columns)
        self.n_outputs = n_outputs
        if grouped:
            n_slots = self.vectors.n_slots
            self.counts = read_indices(state, "n_support", (self.n_classes,), 0, n_slots + 1).copy()
            require(self.counts.sum() == n_slots, "n_support")
        if grouped and self.n_classes > 2:
            shape = (self._n_pairs(),)
            self.intercepts = read_array(state, "pair_intercepts", np.float64, shape).copy()
        return self.to_primal() if self.n_classes == 2 else 0


include "rule.pxi"
