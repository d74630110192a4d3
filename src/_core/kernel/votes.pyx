"""Voting among all the hypotheses that a perceptron has had (Freund and Schapire 1999).

Replaying the log of updates gives each hypothesis's score in turn, from one kernel value for each
distinct vector.
"""

import numpy as np

cimport cython
from libc.string cimport memmove

from winnowkit._core.data.row cimport Row
from winnowkit._core.kernel.engine.vectors cimport VectorArrays, VectorSet
from winnowkit._core.kernel.support cimport KernelScratch
from winnowkit._core.linear.table cimport WeightView, score_prepared
from winnowkit._core.runtime.memory cimport copy_from_array, copy_to_array, copy_to_buffer
from winnowkit._core.runtime.state cimport read_array, read_indices, require
from winnowkit._core.scorer cimport Scorer
from winnowkit._core.simd.dispatch cimport row_loops

cdef object UPDATE = np.dtype([("slot", np.int64), ("step", np.float64), ("time", np.float64)])
cdef dict PREDICTIONS = {"last": LAST, "average": AVERAGE, "vote": VOTE}


@cython.final
cdef class UpdateLog:
    def __cinit__(self, Py_ssize_t n_outputs=0):
        self.updates, self.starts, self.n_outputs = Buffer(), Buffer(), n_outputs
        self.starts.sizes(n_outputs + 1)

    cdef int resize(self, Py_ssize_t n_outputs) except -1:
        cdef Py_ssize_t* starts = self.starts.sizes(n_outputs + 1)
        while self.n_outputs < n_outputs:
            starts[self.n_outputs + 1] = starts[self.n_outputs]
            self.n_outputs += 1
        self.n_outputs = n_outputs
        return 0

    cdef int make_room(self, Py_ssize_t n_more) except -1 nogil:
        self.updates.reserve((self.size() + n_more) * sizeof(Update))
        return 0

    cdef void record(self, Py_ssize_t output, Update update) noexcept nogil:
        """Append to an output's log. Moving the later ones costs less than a replay does."""
        cdef Py_ssize_t* starts = <Py_ssize_t*>self.starts.data
        cdef Update* place = <Update*>self.updates.data + starts[output + 1]
        memmove(place + 1, place, (self.size() - starts[output + 1]) * sizeof(Update))
        place[0] = update
        for output in range(output, self.n_outputs):
            starts[output + 1] += 1

    cdef void record_steps(self, Py_ssize_t slot, const double* steps, double time) noexcept nogil:
        """Record an update for each output whose step is not zero."""
        cdef Py_ssize_t output
        for output in range(self.n_outputs):
            if steps[output]:
                self.record(output, Update(slot, steps[output], time))

    cdef int assign_output(self, Py_ssize_t output, Py_ssize_t source, double factor) except -1:
        """Copy the source's updates, scaled. `output` is the source, or has no updates yet."""
        cdef const Py_ssize_t* starts = <Py_ssize_t*>self.starts.data
        cdef Py_ssize_t k, count = starts[source + 1] - starts[source]
        self.make_room(count)
        cdef Update* updates = <Update*>self.updates.data
        for k in range(count):
            if output != source:
                self.record(output, updates[starts[source] + k])
            updates[starts[output] + k].step *= factor
        return 0

    cdef Tally replay(
        self, Py_ssize_t output, const double* kernel_values, double constant,
        Prediction prediction, TimeSpan span, Tally tally,
    ) noexcept nogil:
        """Apply an output's updates to a tally, over the rounds in `span`."""
        cdef const Py_ssize_t* starts = <Py_ssize_t*>self.starts.data
        return row_loops.replay(
            <Update*>self.updates.data + starts[output], starts[output + 1] - starts[output],
            kernel_values, constant, prediction == VOTE, span, tally,
        )

    cdef void scale_times(self, double factor) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.size()):
            (<Update*>self.updates.data)[k].time *= factor

    cdef tuple as_arrays(self):
        return (
            copy_to_array(self.starts.data, (self.n_outputs + 1,), np.int64),
            copy_to_array(self.updates.data, (self.size(),), UPDATE),
        )

    cdef int set_arrays(self, starts, updates) except -1:
        self.starts, self.updates = copy_to_buffer(starts), copy_to_buffer(updates)
        self.n_outputs = len(starts) - 1
        return 0


@cython.final
cdef class VotedSet(SupportSet):
    """The last and the average hypothesis are kernel sums, which the weight table holds."""

    def __init__(self, VectorSet vectors, bint fit_intercept, str prediction):
        super().__init__(vectors, averaged=True)
        self.log, self.constant = UpdateLog(), fit_intercept
        self.prediction = PREDICTIONS[prediction]

    def predicting(self, str prediction):
        """A copy with another `prediction`."""
        cdef VotedSet twin = self.copy()
        twin.prediction = PREDICTIONS[prediction]
        return twin

    @property
    def votes(self):
        return self.prediction == VOTE

    @property
    def n_rounds(self):
        return self.table.total_round_weight

    def updates(self, Py_ssize_t output):
        """An output's log, as records with the fields `slot`, `step` and `time`."""
        starts, updates = self.log.as_arrays()
        return updates[starts[output]:starts[output + 1]]

    def set_terms(self, VectorArrays vectors not None, coefficients, intercepts):
        SupportSet.set_terms(self, vectors, coefficients, intercepts)
        self.log = UpdateLog(self.n_outputs)
        self.vectors.other_bytes = self.table.n_bytes() + self.extra_bytes()

    def coefficients(self, outputs):
        return SupportSet.coefficients(self, outputs, current=self.prediction != AVERAGE)

    cdef int combine(
        self, const double* kernel_values, Py_ssize_t n_rows, Py_ssize_t stride, double* scores,
        KernelScratch scratch,
    ) except -1 nogil:
        cdef Row row = Row(kernel_values, NULL, self.vectors.n_slots, False)
        cdef WeightView view = self.table.view(self.prediction == LAST)
        if self.prediction != VOTE:
            score_prepared(&view, &row, n_rows, stride, scores)
            return 0
        cdef TimeSpan span = TimeSpan(0, self.table.total_round_weight)
        cdef Py_ssize_t i, output
        cdef Tally tally
        for i in range(n_rows):
            scores[i * self.score_stride()] = 0
            for output in range(self.n_outputs):
                tally = self.log.replay(
                    output, kernel_values + i * stride, self.constant, VOTE, span, Tally(0, 0)
                )
                scores[i * self.score_stride() + output] = predicted_score(tally, VOTE, span.stop)
        return 0

    cdef Py_ssize_t explain_values(
        self, const Row* values, Py_ssize_t output, KernelScratch scratch, double* parts
    ) except -1:
        """In a vote, an update is credited with the change of sign it made, from then on."""
        if self.prediction != VOTE:
            self.table.contributions(values, output, self.prediction == LAST, parts)
            return 0
        updates = self.updates(output)
        kernel = copy_to_array(values.values, (values.size,), np.float64)[updates["slot"]]
        swings = np.diff(np.sign(np.cumsum(updates["step"] * (kernel + self.constant))), prepend=0)
        credit = swings * (1 - updates["time"] / self.table.total_round_weight)
        return copy_from_array(np.bincount(updates["slot"], credit, values.size + 1), parts)

    cdef Scorer compact(self):
        cdef VotedSet twin = self.copy()
        if self.prediction != VOTE:
            twin.log = UpdateLog(self.n_outputs)
        return twin

    cdef double extra_bytes(self) noexcept nogil:
        return self.log.updates.capacity

    cdef int make_room_in_log(self) except -1 nogil:
        """Make room for an update of every output, within the limits."""
        cdef Py_ssize_t held = self.log.updates.capacity
        cdef Py_ssize_t needed = (self.log.size() + self.n_outputs) * sizeof(Update) + 1
        if needed > held:
            with gil:
                self.limits.check_bytes(self.n_bytes() - held + max(needed, 2 * held))
                self.log.make_room(self.n_outputs)
                self.vectors.other_bytes = self.table.n_bytes() + self.extra_bytes()
        return 0

    cdef int resize(self, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1:
        SupportSet.resize(self, n_features, n_outputs)
        return self.log.resize(n_outputs)

    cdef int assign_output(self, Py_ssize_t output, Py_ssize_t source, double factor) except -1:
        self.log.assign_output(output, source, factor)
        return SupportSet.assign_output(self, output, source, factor)

    cdef int assign_mean(self, Py_ssize_t output, Py_ssize_t n_sources) except -1:
        """Updates of the same round are of the same vector, so they add up."""
        starts, updates = self.log.as_arrays()
        sources = updates[:starts[n_sources]]
        _, firsts, rounds = np.unique(sources["time"], return_index=True, return_inverse=True)
        mean = sources[firsts]
        mean["step"] = np.bincount(rounds, sources["step"], len(mean)) / n_sources
        starts[output + 1:] += len(mean)
        self.log.set_arrays(starts, np.insert(updates, starts[output], mean))
        return SupportSet.assign_mean(self, output, n_sources)

    def with_outputs(self, dict state, outputs):
        starts = state["log_starts"]
        kept = np.isin(np.repeat(np.arange(len(starts) - 1), np.diff(starts)), outputs)
        log = {f"log_{name}s": state[f"log_{name}s"][kept] for name in UPDATE.names}
        log["log_starts"] = np.append(0, np.cumsum(np.diff(starts)[outputs])).astype(np.int64)
        return SupportSet.with_outputs(self, state | log, outputs)

    def needed_slots(self, dict state):
        return np.union1d(SupportSet.needed_slots(self, state), state["log_slots"])

    def with_slots(self, dict state, slots):
        numbers = np.searchsorted(slots, state["log_slots"]).astype(np.int64)
        return SupportSet.with_slots(self, state, slots) | {"log_slots": numbers}

    cdef Scorer copy(self):
        cdef VotedSet twin = SupportSet.copy(self)
        twin.log, twin.constant, twin.prediction = UpdateLog(), self.constant, self.prediction
        starts, updates = self.log.as_arrays()
        twin.log.set_arrays(starts, updates)
        return twin

    cdef dict state(self):
        starts, updates = self.log.as_arrays()
        return {
            **SupportSet.state(self),
            "log_starts": starts,
            **{f"log_{name}s": updates[name] for name in UPDATE.names},
        }

    cdef int restore(self, dict state, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1:
        SupportSet.restore(self, state, n_features, n_outputs)
        slots = read_indices(state, "log_slots", (None,), 0, self.vectors.n_slots)
        starts = read_indices(state, "log_starts", (n_outputs + 1,), 0, len(slots) + 1)
        require(starts[0] == 0 and starts[n_outputs] == len(slots), "log_starts")
        require((np.diff(starts) >= 0).all(), "log_starts")
        updates = np.empty(len(slots), UPDATE)
        updates["slot"] = slots
        for name in ("step", "time"):
            updates[name] = read_array(state, f"log_{name}s", np.float64, (len(slots),))
        for times in np.split(updates["time"], starts[1:n_outputs]):
            durations = np.diff(times, prepend=0, append=self.table.total_round_weight)
            require((durations >= 0).all(), "log_times")
        return self.log.set_arrays(starts, updates)
