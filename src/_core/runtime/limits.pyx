"""Limits a model's growth, so that hostile input raises an error before memory runs out."""

cimport cython

from winnowkit._core.runtime.errors import LimitError

MOST_FEATURES = 2**30  # that a limit can allow, so that indices fit 32 bits
MOST_DEPTH = 100  # so that reading a nested object fits a small stack


cdef int _refuse(str problem, str name, Py_ssize_t limit) except -1:
    raise LimitError(f"{problem} past the limit of {limit:,}, which Limits({name}=...) sets")


@cython.final
cdef class LimitChecker:
    """Enforces a `winnowkit.Limits`, whose fields are its arguments. By default it allows all."""

    def __init__(
        self, max_features=MOST_FEATURES, max_classes=MOST_FEATURES, max_bytes=2**62,
        when_full="refuse", max_example_size=MOST_FEATURES, max_label_length=MOST_FEATURES,
        max_depth=MOST_DEPTH, max_list_length=MOST_FEATURES, max_cross_size=MOST_FEATURES,
    ):
        self.max_features, self.max_classes = max_features, max_classes
        self.total_bytes = self.max_bytes = max_bytes
        self.skips_new_names = when_full == "skip"
        self.max_example_size, self.max_label_length = max_example_size, max_label_length
        self.max_depth, self.max_list_length = max_depth, max_list_length
        self.max_cross_size = max_cross_size

    cdef int check_features(self, count) except -1:
        if count > self.max_features:
            _refuse(f"{count:,} features are", "max_features", self.max_features)
        return 0

    cdef int check_classes(self, Py_ssize_t count) except -1:
        if count > self.max_classes:
            _refuse(f"{count:,} classes are", "max_classes", self.max_classes)
        return 0

    cdef int check_example_size(self, Py_ssize_t size) except -1:
        if size > self.max_example_size:
            _refuse("the example's size is", "max_example_size", self.max_example_size)
        return 0

    cdef int check_label_length(self, Py_ssize_t length) except -1:
        if length > self.max_label_length:
            problem = f"a label of {length:,} characters is"
            _refuse(problem, "max_label_length", self.max_label_length)
        return 0

    # Their callers compare for themselves, so as to make a field's name only for an error.

    cdef int refuse_depth(self, name) except -1:
        return _refuse(f"feature {name!r:.200} is nested", "max_depth", self.max_depth)

    cdef int refuse_list(self, name, Py_ssize_t length) except -1:
        problem = f"feature {name!r:.200} has {length:,} values, which is"
        return _refuse(problem, "max_list_length", self.max_list_length)

    cdef int refuse_cross(self, list names, Py_ssize_t size) except -1:
        problem = f"the cross of {names[0]!r:.200} and {names[1]!r:.200} has {size:,} features,"
        return _refuse(problem, "max_cross_size", self.max_cross_size)

    cpdef int check_bytes(self, double count) except -1:
        if count > self.max_bytes:
            count += self.total_bytes - self.max_bytes
            _refuse(f"the model would take {count:,.0f} bytes,", "max_bytes", self.total_bytes)
        return 0
