"""A model joins four parts, and keeps them safe between threads.

    example -> schema -> row -> scorer -> scores -> task -> prediction
                                   ^                  |
                                 rule  <-  targets  <-+

Learning calls take turns. They hold `guard` only while they change something, and one-example
scoring holds it for the whole call. Longer reads borrow the scorer instead (see `view.pyx`): a
learner that finds it borrowed goes on with a copy, so nobody waits long for anybody.
"""

from itertools import islice

cimport cython
from libc.math cimport INFINITY, NAN

from winnowkit._core.input.batch cimport check_values
from winnowkit._core.input.row cimport RawRow
from winnowkit._core.input.schema cimport NAMED
from winnowkit._core.job cimport now
from winnowkit._core.lock cimport pause
from winnowkit._core.machine cimport atomic_read
from winnowkit._core.run cimport weight_in
from winnowkit._core.scorer cimport Scorer, check_scores
from winnowkit._core.state cimport read_count, read_value

from winnowkit._core.errors import InputTypeError, NotFiniteError, overflow

cdef double BYTES_COPIED_PER_SECOND = 2e9


cdef inline double _checked_weight(weight) except -1:
    cdef double value
    try:
        value = weight
    except TypeError:
        raise InputTypeError(f"weight must be a number, not {weight!r:.60}") from None
    except OverflowError:
        value = NAN
    if not 0 <= value < INFINITY:
        raise ValueError(f"weight must be finite and not negative, but is {weight!r:.60}")
    return value


@cython.final
cdef class Model:
    """`settings` are the parameters that the rule was made from; the core only carries them."""

    def __init__(self, str learner_name, Rule rule, Task task, dict settings, Limits limits):
        self.schema, self.rule, self.task = Schema(learner_name), rule, task
        self.settings, self.limits = settings, limits
        rule.scorer.set_limits(limits)
        self.turn, self.guard = Lock(), Lock(guards_state=True)
        self.reader, self.answer = Reader(self.schema), Answers()
        self.space = rule.scorer.workspace()
        limits.check_classes(task.n_labels)

    def restore(self, dict state):
        """Take on saved state. The model must be new, with a task restored from the same."""
        self.schema.restore(state)
        self.limits.check_features(self.schema.width)
        self.rule.scorer.restore(state, self.schema.width, self.task.n_units)
        self.rule.restore(state)
        self.n_seen, self.n_mistakes, self.n_updates, self.n_passes, self.n_fit_rows = [
            read_count(state, name)
            for name in ("n_seen", "n_mistakes", "n_updates", "n_passes", "n_fit_rows")
        ]
        self.converged = read_value(state, "converged", bool)

    def reconfigure(self, Rule rule, class_weight, dict settings, Limits limits):
        """Go on with another rule of the same kind, and other class weights unless None."""
        with self.turn, self.guard:
            rule.scorer = self.rule.scorer
            rule.restore(self.rule.state())
            if class_weight is not None:
                self.task = self.task.weighted(class_weight)
            self.rule, self.settings = rule, settings
            self.limits = limits
            rule.scorer.set_limits(limits)

    def revise(self, change, dict settings):
        """Go on with `change(scorer, task)`: the same knowledge, predicting in another way."""
        with self.turn:
            scorer, task = change(self.rule.scorer, self.task)
            with self.guard:
                self.rule.scorer, self.task, self.settings = scorer, task, settings

    @property
    def n_features(self):
        return self.schema.width

    @property
    def feature_names(self):
        with self.guard:
            return self.schema.vocabulary.names[:] if self.schema.kind == NAMED else None

    cdef object score_one(self, x, bint decide):
        cdef Row row, prepared
        cdef double* scores
        self.guard.acquire()
        try:
            self.reader.begin(not self.rule.scorer.is_additive)
            self.reader.read(x, &row)
            prepared = row
            scores = self.space.scores.doubles(self.task.n_units)
            self.rule.scorer.score(&prepared, self.space, scores)
            check_scores(scores, self.task.n_units)
            return self.task.prediction(scores) if decide else self.task.decision(scores)
        except NotFiniteError:
            check_values(&row, None)
            raise overflow() from None
        finally:
            self.reader.source = None
            self.guard.release()

    cpdef learn_one(self, x, y, weight):
        cdef Row row
        cdef double amount = _checked_weight(weight)
        self.turn.acquire()
        try:
            self.claim()
            try:
                self.answer.clear()
                self.task.append(y, amount > 0, self.answer)
                self.reader.begin(True)
                self.reader.read(x, &row)
                if amount == 0 or self.task.skips(self.answer, 0):
                    check_values(&row, None)
                else:
                    self._learn_read(&row, amount)
            except NotFiniteError:
                check_values(&row, None)
                raise overflow() from None
            finally:
                self.reader.source = None
                self.guard.release()
        finally:
            self.turn.release()

    cdef int _learn_read(self, const Row* row, double weight) except -1:
        cdef RawRow raw = RawRow(row.values, row.indices, row.size, False)
        cdef Py_ssize_t number = 0
        cdef Run run
        run.count, run.scattered = 1, False
        run.rows, run.numbers, run.weights = &raw, &number, &weight
        if self.n_seen and not self.reader.has_news() and not len(self.answer.new_labels):
            return self.learn_run(&run, self.answer, self.space)
        self.take_names(self.reader, self.reader.single_precision)
        try:
            if len(self.answer.new_labels):
                self.take_labels(&run, self.answer, self.space)
            else:
                self.learn_run(&run, self.answer, self.space)
        except BaseException:
            self.drop_names(self.reader, self.reader.known)
            raise
        return 0

    cdef int claim(self) except -1:
        """Take the guard, with a scorer that nobody else is reading. The caller has the turn."""
        self.guard.acquire()
        return self._claim_borrowed() if atomic_read(&self.rule.scorer.n_borrowers) else 0

    cdef int _claim_borrowed(self) except -1:
        cdef Scorer scorer = self.rule.scorer
        self.guard.release()
        # Wait for as long as a copy would take, which is at worst twice the better choice.
        cdef double deadline = now() + scorer.n_bytes() / BYTES_COPIED_PER_SECOND
        while now() < deadline:
            pause()
            self.guard.acquire()
            if not atomic_read(&scorer.n_borrowers):
                return 0
            self.guard.release()
        scorer = scorer.copy()
        self.guard.acquire()
        self.rule.scorer = scorer
        return 0

    cdef int learn_run(self, Run* run, Answers answers, Workspace space) except -1 nogil:
        """Learn from examples whose names and labels the model has. Every caller comes here."""
        cdef Py_ssize_t k
        run.score_stride = self.rule.scorer.score_stride()
        run.target_stride = max(run.score_stride, 2)
        run.scores = space.scores.doubles(run.count * run.score_stride)
        run.targets = space.targets.doubles(run.count * run.target_stride)
        run.errors = space.errors.doubles(run.count)
        run.n_learned = run.n_updates = 0
        self.task.aim(answers, run)
        try:
            return self.rule.learn_run(run, space)
        finally:
            self.task.judge(answers, run)
            for k in range(run.n_learned):
                self.n_mistakes += run.errors[k] > 0
            self.n_updates += run.n_updates
            self.n_seen += run.n_learned

    cdef int take_names(self, Reader reader, bint single_precision) except -1:
        """Make room for all the features that the reader has met."""
        cdef Py_ssize_t n_features = reader.extent().n_features
        self.limits.check_features(n_features)
        if self.n_seen == 0:
            n_columns = len(reader.new_columns or ()) if self.schema.kind == NAMED else n_features
            self.rule.start(n_columns, single_precision)
        self.rule.scorer.resize(n_features, self.task.n_units)
        return reader.commit() if reader.has_news() else 0

    cdef int drop_names(self, Reader reader, Extent extent) except -1:
        if reader.has_news():
            reader.retract(extent)
            self.rule.scorer.resize(extent.n_features, self.task.n_units)
        return 0

    cdef int take_labels(self, Run* run, Answers answers, Workspace space) except -1:
        """Learn from one row that brings new labels. No earlier prediction could have had them."""
        cdef Py_ssize_t n_needed = self.task.labels_needed(answers, run.numbers[0])
        labels = list(islice(answers.new_labels, n_needed - self.task.n_labels))
        cdef Task earlier = self.task, task = earlier.including(labels, answers.dtype)
        cdef bint reversible = task.n_units == earlier.n_units and not task.moves_from(earlier)
        cdef double* scores = space.scores.doubles(earlier.n_units)
        cdef Row row
        if not reversible:
            space.widened.widen(run.rows, &row)
            self.rule.score(&row, space, scores)
            check_scores(scores, earlier.n_units)
            self.rule.admit(&row, weight_in(run, 0) * task.heaviest_weight(), space)
        self.set_task(task)
        try:
            self.learn_run(run, answers, space)
        except BaseException:
            self.task = earlier if reversible else task
            raise
        for label in labels:
            del answers.new_labels[label]
        self.n_mistakes += run.errors[0] == 0
        return 0

    cdef int set_task(self, Task task) except -1:
        self.limits.check_classes(task.n_labels)
        self.rule.scorer.resize(self.schema.width, task.n_units)
        for unit, source, factor in task.moves_from(self.task):
            self.rule.assign_unit(unit, source, factor)
        self.task = task
        return 0
