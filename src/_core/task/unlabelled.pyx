"""The tasks that have no labels: regression and novelty detection."""

import numbers

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport fabs, isfinite

from winnowkit._core.memory cimport copy_to_buffer
from winnowkit._core.task.answers cimport Answers
from winnowkit._core.task.task cimport Task

from winnowkit._core.errors import InputTypeError

cnp.import_array()


@cython.final
cdef class Regression(Task):
    def __cinit__(self):
        self.n_units = 1

    cdef int append(self, y, bint kept, Answers answers) except -1:
        if not isinstance(y, float) and not isinstance(y, (int, np.bool_, numbers.Real)):
            raise InputTypeError(f"y must be a number, not {y!r:.60}")
        cdef double value = y
        if not isfinite(value):
            raise ValueError(f"y is {'NaN' if value != value else value}, but must be finite")
        answers.values.doubles(answers.n_rows + 1)[answers.n_rows] = value
        answers.n_rows += 1
        return 0

    cdef int append_all(self, y, cnp.ndarray kept, Answers answers) except -1:
        if getattr(y, "ndim", 1) != 1:
            raise ValueError(f"y must have one number for each example, but has shape {y.shape}")
        if isinstance(y, cnp.ndarray) and y.dtype.kind in "biuf" and np.isfinite(y).all():
            answers.values, answers.n_rows = copy_to_buffer(y.astype(np.float64)), len(y)
            return 0
        return Task.append_all(self, y, kept, answers)

    cdef double judge(
        self, Answers answers, Py_ssize_t i, double weight, const double* scores, double* targets
    ) noexcept nogil:
        targets[0], targets[1] = (<double*>answers.values.data)[i], weight
        return fabs(targets[0] - scores[0])


@cython.final
cdef class Novelty(Task):
    """Predicts +1 for normal, a score of zero included, and -1 for novel. Answers are ignored."""

    def __cinit__(self):
        self.n_units = 1

    cdef int append(self, y, bint kept, Answers answers) except -1:
        answers.n_rows += 1
        return 0

    cdef int append_all(self, y, cnp.ndarray kept, Answers answers) except -1:
        answers.n_rows = len(kept)
        return 0

    cdef double judge(
        self, Answers answers, Py_ssize_t i, double weight, const double* scores, double* targets
    ) noexcept nogil:
        targets[0] = weight
        return scores[0] < 0

    cdef object prediction(self, const double* scores):
        return -1 if scores[0] < 0 else 1

    cdef object predictions(self, cnp.ndarray written):
        return np.where(written < 0, -1, 1)
