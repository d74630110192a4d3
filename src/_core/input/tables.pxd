cimport numpy as cnp

from winnowkit._core.input.batch cimport Batch
from winnowkit._core.input.reader cimport Reader
from winnowkit._core.lock cimport Lock


cdef Batch read_for_scoring(X, Reader reader, Lock guard)
cdef Batch read_for_learning(X, Reader reader, cnp.ndarray kept)
