cimport cython
cimport numpy as cnp

from winnowkit._core.data.batch cimport Batch
from winnowkit._core.features.scaling cimport ScaledBatch
from winnowkit._core.features.schema cimport PendingFeatures
from winnowkit._core.learning.model cimport Model
from winnowkit._core.targets.encoder cimport EncodedTargets, TargetEncoder


@cython.final
cdef class TrainingSet:
    cdef Model model
    cdef TargetEncoder encoder  # the model's, once it has the `classes` that came with the batch
    cdef Py_ssize_t n_labels  # that the model will have by the end
    cdef PendingFeatures pending
    cdef Batch raw
    cdef ScaledBatch scaled  # None without `features`
    cdef Batch batch  # whichever of those is learned
    cdef EncodedTargets encoded
    cdef cnp.ndarray weight_array, order_array
    cdef const double* weights  # NULL if all are 1
    cdef Py_ssize_t* order  # the rows that are not skipped
    cdef readonly Py_ssize_t n_rows

    cdef int scale(self) except -1
    cdef int grow_model(self) except -1
    cdef int _choose_rows(self, cnp.ndarray kept) except -1
    cdef int _sort_labels(self) except -1
