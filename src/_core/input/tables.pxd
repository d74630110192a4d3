cimport numpy as cnp

from winnowkit._core.input.batch cimport Batch
from winnowkit._core.input.draft cimport Draft
from winnowkit._core.lock cimport Lock


cdef Batch read_for_scoring(X, Draft draft, Lock guard, bint merges_repeats)
cdef Batch read_for_learning(X, Draft draft, cnp.ndarray kept)
