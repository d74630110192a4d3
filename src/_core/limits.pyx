"""Bounds on one model's growth, so that hostile input meets a refusal, not the OOM killer."""

cimport cython

from winnowkit._core.errors import LimitError

DEFAULT_MAX_FEATURES = 2**28
DEFAULT_MAX_CLASSES = 2**16
DEFAULT_MAX_BYTES = 8 * 2**30


cdef int _refuse(str problem, str name, Py_ssize_t limit) except -1:
    raise LimitError(f"{problem} past the limit of {limit:,}, which Limits({name}=...) sets")


@cython.final
cdef class Limits:
    def __init__(self, max_features, max_classes, max_bytes, bint skips_new_names):
        self.max_features, self.max_classes = max_features, max_classes
        self.total_bytes = self.max_bytes = max_bytes
        self.skips_new_names = skips_new_names

    cdef int check_features(self, count) except -1:
        if count > self.max_features:
            _refuse(f"{count:,} features are", "max_features", self.max_features)
        return 0

    cdef int check_classes(self, Py_ssize_t count) except -1:
        if count > self.max_classes:
            _refuse(f"{count:,} classes are", "max_classes", self.max_classes)
        return 0

    cpdef int check_bytes(self, double count) except -1:
        if count > self.max_bytes:
            count += self.total_bytes - self.max_bytes
            _refuse(f"the model would take {count:,.0f} bytes,", "max_bytes", self.total_bytes)
        return 0
