"""Bounds on a model's growth, so that hostile input meets a refusal, not the OOM killer."""

cimport cython

from winnowkit._core.errors import LimitError


@cython.final
cdef class Limits:
    def __init__(self, max_features=2**28, max_classes=2**16, max_bytes=8 * 2**30):
        self.max_features = max_features
        self.max_classes = max_classes
        self.max_bytes = max_bytes

    cdef int check_features(self, count) except -1:
        if count > self.max_features:
            raise LimitError(f"{count:,} features are past the limit of {self.max_features:,}")
        return 0

    cdef int check_classes(self, Py_ssize_t count) except -1:
        if count > self.max_classes:
            raise LimitError(f"{count:,} classes are past the limit of {self.max_classes:,}")
        return 0

    cpdef int check_bytes(self, double count) except -1:
        if count > self.max_bytes:
            raise LimitError(
                f"the model would take {count:,.0f} bytes, past the limit of {self.max_bytes:,}"
            )
        return 0
