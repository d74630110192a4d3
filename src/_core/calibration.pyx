"""Probabilities: logistic regression on a model's scores, with one slope and an offset per unit.

It learns from the score that each example had before the model learned it, by Newton steps whose
curvature is a fading sum. So it needs no learning rate, whatever the scale of the scores.
"""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport exp, fabs, nextafter, sqrt

from winnowkit._core.memory cimport copy_to_array, copy_to_buffer
from winnowkit._core.state cimport read_array, read_number, require

cnp.import_array()

CALIBRATION_MEMORY = 3000  # examples
cdef double SMALLEST_FADING = 1.0 / CALIBRATION_MEMORY
cdef double LARGEST_SCORE = 1e100
cdef double OFFSET_PRIOR = 1  # curvature that no example gave, so that a rare class moves calmly
cdef double LARGEST_MOVE = 0.25  # of an offset, and as a fraction of the slope


cdef inline double _clipped(double value, double bound) noexcept nogil:
    return max(-bound, min(value, bound))


cdef inline double _sigmoid(double score) noexcept nogil:
    return 1 / (1 + exp(-score))


cdef void _chances(
    const double* scores, Py_ssize_t count, bint softmax, double* out
) noexcept nogil:
    cdef Py_ssize_t k, best = 0
    cdef double highest, total = 0
    if not softmax:
        for k in range(count):
            out[k] = _sigmoid(scores[k])
            if out[k] == 0.5 and scores[k] > 0:  # however slightly
                out[k] = nextafter(0.5, 1)
        return
    for k in range(count):
        best = k if scores[k] > scores[best] else best
    highest = scores[best]
    for k in range(count):
        out[k] = exp(scores[k] - highest)
        total += out[k]
    for k in range(count):
        out[k] /= total
    for k in range(best):  # rounding must not make a tie that an earlier class would win
        out[k] = min(out[k], nextafter(out[best], 0))


cdef cnp.ndarray to_probabilities(scores, bint exclusive):
    """From calibrated scores: one for each example, or a row of them."""
    cdef cnp.ndarray given = np.ascontiguousarray(scores)
    cdef Py_ssize_t i, n_rows = given.shape[0], width = 2 if given.ndim == 1 else given.shape[1]
    cdef cnp.ndarray result = np.empty((n_rows, width))
    cdef const double* source = <double*>cnp.PyArray_DATA(given)
    cdef double* out = <double*>cnp.PyArray_DATA(result)
    for i in range(n_rows):
        if given.ndim == 1:
            _chances(source + i, 1, False, out + 2 * i + 1)
            out[2 * i] = _sigmoid(-source[i])
        else:
            _chances(source + i * width, width, exclusive, out + i * width)
    return result


@cython.final
cdef class Calibrator:
    def __cinit__(self, bint exclusive):
        self.exclusive, self.slope = exclusive, 1
        self.offsets, self.curvatures, self.chances = Buffer(), Buffer(), Buffer()

    def line(self, units):
        """(slope, offsets)"""
        return self.slope, copy_to_array(self.offsets.data, (self.n_units,), float)[units]

    cdef void apply(self, double* scores) noexcept nogil:
        cdef const double* offsets = <double*>self.offsets.data
        cdef Py_ssize_t unit
        for unit in range(self.n_units):
            scores[unit] = self.slope * scores[unit] + offsets[unit]

    cdef void learn(self, double* scores, const double* targets) noexcept nogil:
        """Calibrate one example's raw scores in place, and then learn from them."""
        cdef double* offsets = <double*>self.offsets.data
        cdef double* curvatures = <double*>self.curvatures.data
        cdef double* chances = <double*>self.chances.data
        cdef double* raw = chances + self.n_units
        cdef bint softmax = self.exclusive and self.n_units > 1
        cdef double weight = 0, centre = 0, square = 0, gradient = 0, curvature = 0
        cdef double miss, doubt, score
        cdef Py_ssize_t unit
        for unit in range(self.n_units):
            raw[unit] = scores[unit] = _clipped(scores[unit], LARGEST_SCORE)
            weight += min(fabs(targets[unit]), LARGEST_SCORE) / self.n_units
        self.apply(scores)
        if weight == 0:
            return
        _chances(scores, self.n_units, softmax, chances)

        # Early examples fade sooner, since they met a model that knew less.
        self.n_examples += 1
        cdef double fading = max(2 / (self.n_examples + 1), SMALLEST_FADING)
        self.mean_weight += fading * (weight - self.mean_weight)
        for unit in range(self.n_units if softmax else 0):
            centre += chances[unit] * raw[unit]
        for unit in range(self.n_units):
            weight = min(fabs(targets[unit]), LARGEST_SCORE) / max(self.mean_weight, 1e-300)
            miss, score = weight * (chances[unit] - (targets[unit] > 0)), raw[unit] - centre
            doubt = weight * chances[unit] * (1 - chances[unit])
            curvatures[unit] += doubt - fading * curvatures[unit]
            offsets[unit] -= _clipped(miss / (curvatures[unit] + OFFSET_PRIOR), LARGEST_MOVE)
            gradient += miss * score
            curvature += (weight * chances[unit] if softmax else doubt) * score * score
            square += score * score / self.n_units

        if self.mean_square == 0 and square > 1e-200:
            self.slope = 1 / sqrt(square)
        if self.mean_square or square > 1e-200:
            self.mean_square = max(self.mean_square + fading * (square - self.mean_square), 1e-200)
            self.slope_curvature += curvature - fading * self.slope_curvature
            _move_slope(self, gradient)

    cdef int follow(self, Py_ssize_t n_units, list moves) except -1:
        """Keep in step with the scorer's units. See `Task.moves_from`."""
        cdef double* offsets = self.offsets.doubles(n_units)
        cdef double* curvatures = self.curvatures.doubles(n_units)
        cdef Py_ssize_t unit, source
        self.chances.doubles(2 * n_units)
        # A score s that two classes shared becomes -s and s, which are twice as far apart.
        cdef double share = 0.5 if n_units > 1 and any([move[2] < 0 for move in moves]) else 1
        self.slope *= share
        for unit, source, factor in moves:
            offsets[unit] = offsets[source] * factor * share + 0.0
            curvatures[unit] = curvatures[source] * abs(factor)
        self.n_units = n_units
        return 0

    cdef Calibrator copy(self):
        """For applying only."""
        cdef Calibrator twin = Calibrator(self.exclusive)
        twin.slope, twin.offsets, twin.n_units = self.slope, self.offsets.copy(), self.n_units
        return twin

    cdef dict state(self):
        return {
            "calibration_slope": self.slope,
            "calibration_offsets": copy_to_array(self.offsets.data, (self.n_units,), float),
            "calibration_curvatures": copy_to_array(self.curvatures.data, (self.n_units,), float),
            "calibration_sums": np.array(
                [self.slope_curvature, self.n_examples, self.mean_weight, self.mean_square]
            ),
        }

    cpdef restore(self, dict state, Py_ssize_t n_units):
        offsets = read_array(state, "calibration_offsets", np.float64, (n_units,), 1e100)
        curvatures = read_array(state, "calibration_curvatures", np.float64, (n_units,), 1e100)
        sums = read_array(state, "calibration_sums", np.float64, (4,), 1e250)
        require((sums >= 0).all() and (curvatures >= 0).all(), "calibration_sums")
        self.slope = read_number(state, "calibration_slope", 1e-150, 1e150)
        self.slope_curvature, self.n_examples, self.mean_weight, self.mean_square = sums
        self.offsets, self.curvatures = copy_to_buffer(offsets), copy_to_buffer(curvatures)
        self.follow(n_units, [])


cdef inline void _move_slope(Calibrator line, double gradient) noexcept nogil:
    """It stays positive, so that calibration never turns the model's opinion upside down."""
    cdef double unit_slope = 1 / sqrt(line.mean_square)
    # Under a slope that is far too steep no example has any doubt, and so none gives curvature.
    cdef double damping = min(0.1 * line.mean_square, 10 / (line.slope * line.slope))
    cdef double step = gradient / (line.slope_curvature + damping)
    line.slope -= _clipped(step, LARGEST_MOVE * max(line.slope, 0.1 * unit_slope))
    line.slope = max(1e-3 * unit_slope, min(line.slope, 1e6 * unit_slope))
