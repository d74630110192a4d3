"""Platt scaling: logistic regression on a model's scores, with one slope and an offset per output.

It learns from the score that each example had before the model learned it, by Newton steps whose
curvature is a fading mean times the examples remembered. So it needs no learning rate, whatever the
scale of the scores. The slope turns about each output's centre, which keeps it independent of the
offsets even when a class is rare.

An outlier's weight falls with the square of its scores. That bounds its influence, and since the
weight does not depend on the label, large scores that do mean something are still fitted fairly.
"""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport NAN, copysign, exp, fabs, log, log1p, nextafter, sqrt

from winnowkit._core.runtime.memory cimport copy_to_array, copy_to_buffer
from winnowkit._core.runtime.state cimport read_array, read_number, require

cnp.import_array()

cdef double SHORTEST_MEMORY = 3000  # examples, in a stream that is old enough
cdef double SCALE_MEMORY = 100  # examples, for the scores' mean square
cdef double OUTLYING = 25  # times the scores' root mean square
cdef double LARGEST_SCORE = 1e100
cdef double SMALLEST_SQUARE = 1e-200
cdef double OFFSET_PRIOR = 1  # curvature that no example gave, so that a rare class moves calmly
cdef double LOGIT_OFFSET_PRIOR = 20, LOGIT_SLOPE_PRIOR = 200  # for nearly calibrated scores
cdef double LARGEST_MOVE = 0.25  # of an offset, and as a fraction of the slope
cdef double FLATTEST = 1e-3, STEEPEST = 100  # the slope times the scores' root mean square
ERROR_FADING = 1 - 1.0 / 1000  # of the recent error and the recent log loss
CALIBRATION_MEMORY, OUTLYING_SCORE = int(SHORTEST_MEMORY), OUTLYING

include "history.pxi"
include "probabilities.pxi"


cdef inline double _clipped(double value, double bound) noexcept nogil:
    return max(-bound, min(value, bound))


@cython.final
cdef class Calibrator:
    def __cinit__(self, bint exclusive, bint of_logits=False):
        self.of_logits = of_logits
        self.exclusive, self.slope, self.memory = exclusive, 1, _memory(0, 0, False)
        self.offsets, self.histories, self.scratch = Buffer(), Buffer(), Buffer()

    def platt(self, outputs):
        """(slope, offsets)"""
        return self.slope, copy_to_array(self.offsets.data, (self.n_outputs,), float)[outputs]

    @property
    def recent_log_loss(self):
        return self.recent_losses / self.recent_examples if self.recent_examples else NAN

    cdef void apply(self, double* scores) noexcept nogil:
        cdef const double* offsets = <double*>self.offsets.data
        cdef Py_ssize_t output
        for output in range(self.n_outputs):
            scores[output] = self.slope * scores[output] + offsets[output]

    cdef void learn(self, double* scores, const double* targets) noexcept nogil:
        """Calibrate one example's raw scores in place, and then learn from them."""
        if self.n_outputs == 1:  # the compiler makes a version without loops
            _learn(self, scores, targets, 1)
        else:
            _learn(self, scores, targets, self.n_outputs)

    cdef int follow(self, Py_ssize_t n_outputs, list moves) except -1:
        """Keep in step with the scorer's outputs. See `TargetEncoder.moves_from`."""
        cdef double* offsets = self.offsets.doubles(n_outputs)
        cdef History* histories = <History*>self.histories.doubles(n_outputs * N_FIELDS)
        self.scratch.doubles(2 * n_outputs)
        cdef Py_ssize_t output, source, n_old = self.n_outputs
        # A score s that two classes shared becomes -s and s, which are twice as far apart.
        cdef double share = 0.5 if n_outputs > 1 and any([move[2] < 0 for move in moves]) else 1
        self.slope *= share
        self.slope_curvature /= share * share
        for output, source, factor in moves:
            offsets[output] = offsets[source] * factor * share + 0.0
            histories[output] = _moved(histories[source], factor)
            n_old = max(n_old, output + 1)

        # A new output is as rare as one example among all that are remembered. The raw score of a
        # new class starts as the mean of the others.
        cdef double offset = 0.0 - log1p(min(self.n_examples, SHORTEST_MEMORY)), centre = 0
        if self.of_logits and (n_old > 2 or not self.exclusive):
            # Its raw score says that it is rare already, though less surely if it has no rivals.
            offset = 0 if self.exclusive else max(offset, -1.0)
        for output in range(n_old if self.exclusive and n_old < n_outputs else 0):
            offset += offsets[output] / n_old
            centre += histories[output].centre / n_old
        for output in range(n_old, n_outputs):
            offsets[output], histories[output] = offset, _new_history(0, centre, 0)
        self.n_outputs, self.per_output = n_outputs, 1.0 / max(n_outputs, 1)
        return 0

    cdef Calibrator copy(self):
        """For applying only."""
        cdef Calibrator twin = Calibrator(self.exclusive)
        twin.slope, twin.offsets, twin.n_outputs = self.slope, self.offsets.copy(), self.n_outputs
        return twin

    cdef dict state(self):
        return _state(
            self.slope,
            copy_to_array(self.offsets.data, (self.n_outputs,), float),
            copy_to_array(self.histories.data, (self.n_outputs, N_FIELDS), float),
            [
                self.slope_curvature, self.n_examples, self.mean_weight, self.mean_square,
                self.memory, self.knows_scale, self.recent_losses, self.recent_examples,
            ],
        )

    cpdef restore(self, dict state, Py_ssize_t n_outputs):
        offsets = read_array(state, "calibration_offsets", np.float64, (n_outputs,), 1e100)
        histories = read_array(
            state, "calibration_histories", np.float64, (n_outputs, N_FIELDS), 1e120
        )
        sums = read_array(state, "calibration_sums", np.float64, (8,), 1e250)
        require((histories[:, :N_UNSIGNED] >= [0, 0, 1, 0, 0]).all(), "calibration_histories")
        require((sums >= [0, 0, 0, 0, 1, 0, 0, 0]).all() and sums[1] < 1e18, "calibration_sums")
        self.slope = read_number(state, "calibration_slope", 1e-150, 1e150)
        self.slope_curvature, self.n_examples, self.mean_weight, self.mean_square = sums[:4]
        self.mean_square *= self.mean_square >= SMALLEST_SQUARE
        self.memory, self.knows_scale = sums[4], sums[5] > 0 and self.mean_square > 0
        self.recent_losses, self.recent_examples = sums[6:]
        self.offsets, self.histories = copy_to_buffer(offsets), copy_to_buffer(histories)
        self.n_outputs = n_outputs
        self.follow(n_outputs, [])

    @staticmethod
    def fitted(
        double slope, offsets, *, double n_examples=0, curvatures=0, centres=0,
        double slope_curvature=0, double mean_weight=0, double mean_square=0, log_loss=None,
    ):
        """The state from which a stream goes on after a fit. Curvatures are per example."""
        curvatures, centres, _ = np.broadcast_arrays(curvatures, centres, offsets)
        histories = np.empty((len(offsets), N_FIELDS))
        for output in range(len(offsets)):
            histories[output] = _as_row(
                _new_history(curvatures[output], centres[output], n_examples)
            )
        mean_square = mean_square if mean_square > SMALLEST_SQUARE else 0
        memory = _memory(n_examples, 0, False)
        sums = [slope_curvature, n_examples, mean_weight, mean_square, memory, mean_square > 0]
        count = 0 if log_loss is None else min(n_examples, 1 / (1 - ERROR_FADING))
        return _state(slope, offsets, histories, [*sums, count * (log_loss or 0), count])

    @staticmethod
    def with_outputs(dict state, outputs):
        """A saved state's calibrator, if it has one, with only the outputs numbered here."""
        if "calibration_slope" not in state:
            return {}
        return _state(
            state["calibration_slope"],
            state["calibration_offsets"][outputs],
            state["calibration_histories"][outputs],
            state["calibration_sums"],
        )

    @staticmethod
    def merged(list states, list placements, list shares):
        """The weighted mean of saved states, if they have a calibrator's."""
        if "calibration_slope" not in states[0]:
            return {}
        slope = offsets = histories = sums = 0
        for state, placement, share in zip(states, placements, shares):
            factor = 0.5 if placement.splits else 1  # as in `follow`
            own_offsets, own_histories = [
                np.insert(state[key], len(state[key]), 0, axis=0)[placement.outputs]
                for key in ("calibration_offsets", "calibration_histories")
            ]
            slope += share * (factor * state["calibration_slope"])
            offsets += share * (factor * own_offsets * placement.signs)
            histories += share * _signed(own_histories, placement.signs)
            sums += share * state["calibration_sums"] / [factor * factor, *[1] * 7]
        return _state(slope, offsets, histories, sums)


cdef dict _state(double slope, offsets, histories, sums):
    return {
        "calibration_slope": slope,
        "calibration_offsets": offsets,
        "calibration_histories": histories,
        "calibration_sums": np.array(sums, float),
    }


cdef inline void _learn(
    Calibrator platt, double* scores, const double* targets, Py_ssize_t count
) noexcept nogil:
    cdef double* offsets = <double*>platt.offsets.data
    cdef History* histories = <History*>platt.histories.data
    cdef Py_ssize_t k
    cdef double* probabilities = <double*>platt.scratch.data
    cdef double* raw = probabilities + count
    cdef bint softmax = platt.exclusive and count > 1
    cdef double total_weight = 0, level = 0, square = 0, expected = 0
    for k in range(count):
        raw[k] = _clipped(scores[k], LARGEST_SCORE)
        scores[k] = platt.slope * raw[k] + offsets[k]
        total_weight += min(fabs(targets[k]), LARGEST_SCORE)
        level += raw[k]
    if total_weight == 0 or (count == 1 and platt.n_examples == 0 and targets[0] > 0):
        return  # positives alone say nothing: they often come at once, and negatives late
    if softmax:  # which ignores what the scores have in common
        _softmax(scores, count, probabilities)
        level *= platt.per_output
        for k in range(count):
            raw[k] -= level
            square += raw[k] * raw[k]
            expected += probabilities[k] * (raw[k] - histories[k].centre)
    else:
        for k in range(count):
            probabilities[k] = _sigmoid(scores[k])
            square += raw[k] * raw[k]

    platt.n_examples += 1
    cdef double weight = total_weight * platt.per_output
    platt.mean_weight += (weight - platt.mean_weight) / (platt.memory if platt.mean_weight else 1)
    cdef double unit = _follow_scale(platt, square * platt.per_output)
    unit /= max(platt.mean_weight, 1e-300)
    cdef double gradient = 0, curvature = 0, residual, hessian, gap, pull, gain, likelihood = 1
    cdef double prior = LOGIT_OFFSET_PRIOR if platt.of_logits else OFFSET_PRIOR
    cdef History* history
    for k in range(count):
        history = histories + k
        weight = min(fabs(targets[k]), LARGEST_SCORE) * unit
        residual = weight * probabilities[k]
        hessian = residual * (1 - probabilities[k])
        gap = raw[k] - history.centre - expected
        pull = (residual if softmax else hessian) * gap
        if targets[k] > 0:
            residual -= weight
            likelihood *= probabilities[k]
            _count_label(history, 1)
        else:
            likelihood *= 1 if softmax else 1 - probabilities[k]
            _count_label(history, -1)
        gradient += residual * gap
        curvature += pull * gap
        history.surplus += residual
        history.curvature += (hessian - history.curvature) / history.memory
        gain = 1 / (history.memory * history.curvature + prior)
        offsets[k] -= _clipped(residual * gain, LARGEST_MOVE)
        history.centre += pull * gain
    cdef double loss = -log(max(likelihood, 1e-16 if platt.exclusive else 1e-300))
    loss *= 1 if softmax else platt.per_output
    platt.recent_losses = platt.recent_losses * ERROR_FADING + max(loss, 1e-100)
    platt.recent_examples = platt.recent_examples * ERROR_FADING + 1
    if platt.mean_square:
        _move_slope(platt, gradient, curvature, count)
    if <long long>platt.n_examples % PERIOD == 0:
        _end_period(platt)


cdef void _end_period(Calibrator platt) noexcept nogil:
    """Set the memories, and drop what is left from scores that were far larger than today's."""
    cdef History* histories = <History*>platt.histories.data
    cdef double farthest = OUTLYING * sqrt(platt.mean_square), shortest_run = 1e300, oldest = 0
    cdef bint in_burst = True
    cdef Py_ssize_t k
    for k in range(platt.n_outputs):
        in_burst &= _in_burst(histories + k)
        shortest_run = min(shortest_run, _grow_older(histories + k))
        oldest = max(oldest, histories[k].age)
        histories[k].centre = _clipped(histories[k].centre, farthest)
    platt.memory = _memory(oldest, shortest_run, in_burst)
    platt.slope_curvature = min(platt.slope_curvature, platt.n_outputs * platt.mean_square)


cdef inline double _follow_scale(Calibrator platt, double square) noexcept nogil:
    """Learn from the mean square of an example's scores. Return its weight: 1 unless it outlies."""
    if square <= SMALLEST_SQUARE:
        return 1
    if platt.of_logits:  # its slope is near 1 from the start
        platt.mean_square, platt.knows_scale = platt.mean_square or 1, True
    elif not platt.knows_scale:
        _guess_scale(platt, square)
    cdef double bound = OUTLYING * OUTLYING * platt.mean_square
    cdef double fading = 1 / SCALE_MEMORY
    if platt.n_examples < 2 * SCALE_MEMORY:
        fading = 2 / (platt.n_examples + 1)
    cdef double counted = min(square, SCALE_MEMORY * platt.mean_square)  # an outlier doubles it
    platt.mean_square += fading * (counted - platt.mean_square)
    return 1 if square <= bound else bound / square


cdef void _guess_scale(Calibrator platt, double square) noexcept nogil:
    """The first score may be an outlier, so the slope starts afresh until two in a row agree."""
    cdef Py_ssize_t k
    platt.knows_scale = 1e-4 * square < platt.mean_square < 1e4 * square
    if not platt.knows_scale:
        platt.mean_square, platt.slope, platt.slope_curvature = square, 1 / sqrt(square), 0
        for k in range(platt.n_outputs):
            (<History*>platt.histories.data)[k].centre = 0


cdef inline void _move_slope(
    Calibrator platt, double gradient, double curvature, Py_ssize_t count
) noexcept nogil:
    """It stays positive, so that calibration never reverses the order of the scores."""
    cdef double slope = platt.slope, size = sqrt(platt.mean_square), steepness = slope * size
    # Under a slope that is far too steep every probability is 0 or 1, so none gives curvature.
    cdef double damping = 0.1 * platt.mean_square if steepness < 10 else 10 / (slope * slope)
    damping += LOGIT_SLOPE_PRIOR / (slope * slope) if platt.of_logits else 0
    cdef double reach = LARGEST_MOVE * (slope if steepness > 0.1 else 0.1 / size)
    platt.slope_curvature += (curvature - platt.slope_curvature) / platt.memory
    slope -= _clipped(gradient / (platt.memory * platt.slope_curvature + damping), reach)
    if not FLATTEST <= slope * size <= STEEPEST:
        slope = max(FLATTEST, min(slope * size, STEEPEST)) / size
    cdef double turn = slope - platt.slope
    cdef Py_ssize_t k
    for k in range(count):
        (<double*>platt.offsets.data)[k] -= turn * (<History*>platt.histories.data)[k].centre
    platt.slope = slope
