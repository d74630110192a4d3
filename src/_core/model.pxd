cimport cython
from libc.stdint cimport int64_t

from winnowkit._core.input.reader cimport Extent, Reader
from winnowkit._core.input.row cimport Row
from winnowkit._core.input.schema cimport Schema
from winnowkit._core.limits cimport Limits
from winnowkit._core.lock cimport Lock
from winnowkit._core.rule cimport Rule
from winnowkit._core.run cimport Run
from winnowkit._core.scorer cimport Workspace
from winnowkit._core.task.answers cimport Answers
from winnowkit._core.task.task cimport Task


@cython.final
cdef class Model:
    cdef Schema schema
    cdef readonly Task task
    cdef readonly Rule rule
    cdef readonly Limits limits
    cdef readonly dict settings
    cdef public int64_t n_seen, n_mistakes, n_updates
    cdef public int64_t n_passes, n_fit_rows
    cdef public bint converged

    cdef readonly Lock turn  # held by a learning call from start to end
    cdef Lock guard  # held while the model changes, or the scratch space below is in use
    cdef Reader reader
    cdef Workspace space
    cdef Answers answer

    cdef object score_one(self, x, bint decide)
    cpdef learn_one(self, x, y, weight)

    cdef int claim(self) except -1
    cdef int learn_run(self, Run* run, Answers answers, Workspace space) except -1 nogil
    cdef int take_names(self, Reader reader, bint single_precision) except -1
    cdef int drop_names(self, Reader reader, Extent extent) except -1
    cdef int take_labels(self, Run* run, Answers answers, Workspace space) except -1
    cdef int set_task(self, Task task) except -1
    cdef int _learn_read(self, const Row* row, double weight) except -1
    cdef int _claim_borrowed(self) except -1
