"""What a model knows about its input: its width, or its names and columns."""

from functools import lru_cache

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport isnan
from libc.stdint cimport INT32_MAX

from winnowkit._core.data.row cimport feature_at
from winnowkit._core.features.vocabulary cimport (
    as_list, bytes_of_names, chosen_names, decode_name, encode_name, name_in,
    names_state, packed_names, restored_names, same_bytes, saved_names,
)
from winnowkit._core.runtime.locks cimport pause
from winnowkit._core.runtime.state cimport read_count, read_value, require

from winnowkit._core.runtime.errors import InputTypeError, cannot_merge, check_same

cnp.import_array()

MISSING = "=(missing)"  # after a field's name, this is the name of its indicator
TIMESTAMP = ".timestamp"  # and this of a date's place in time
MISSING_SUFFIX, TIMESTAMP_SUFFIX = MISSING.encode(), TIMESTAMP.encode()
cdef frozenset NO_COLUMNS = frozenset()
cdef tuple NAME_LISTS = ("category_fields", "columns", "categorical_columns", "date_columns")


cdef cnp.ndarray unless_identity(list indices):
    return None if indices == list(range(len(indices))) else np.array(indices, np.int32)


@cython.final
cdef class Schema:
    """The first example decides the kind. A model that fails to learn it is thrown away."""

    def __cinit__(self, str learner_name, LimitChecker limits, features):
        self.learner_name, self.limits = learner_name, limits
        self.columns, self.column_set, self.array_width = (), NO_COLUMNS, -1
        self.categorical_columns = self.date_columns = ()
        self.declare_fields(features)
        if features is not None:
            self.allows_missing, self.reads_events = True, True
            self.open_width, self.folds_categories = features.open_width, features.fold_categories
            self.longest_ngram = features.ngrams
            self.shortest_char_ngram, self.longest_char_ngram = features.char_ngrams or (1, 0)
            self.n_buckets = 0 if features.hash_bits is None else 2**features.hash_bits

    @property
    def is_named(self):
        """Whether it knows features by name, which a model that hashes names does too."""
        return self.kind == NAMED

    @property
    def names(self):
        """The features' names in order, or None if it keeps none."""
        return self.names_in(self.state()) if self.keeps_names() else None

    @property
    def category_fields(self):
        return as_list(self.fields) if self.kind == NAMED else []

    @property
    def listed_fields(self):
        """For each field that has a role, the parameter of `Features` that would list it."""
        parameters = {role: name for name, role in ROLES.items()}
        return {path: parameters[role] for path, role in self.declared.roles.items()}

    @property
    def date_fields(self):
        """Those that are listed as dates, or that have a place in time and a weekday."""
        listed = [path for path, role in self.declared.roles.items() if role == DATES]
        names = [name for name in self.names or () if type(name) is str and self.reads_events]
        found = {name.rpartition(".weekday=")[0] + TIMESTAMP for name in names}.intersection(names)
        return sorted({*listed, *[name.removesuffix(TIMESTAMP) for name in found]})

    cdef int declare(self, Py_ssize_t width, list columns) except -1:
        """Take on the width of an array, or the columns of a frame of numbers."""
        if columns is None:
            return self.accept_array(width)
        self.become_named()
        self.vocabulary.extend(columns)
        self.width = width
        return self.set_columns(tuple(columns))

    cdef int become_named(self) except -1:
        self.kind, self.vocabulary, self.width = NAMED, Vocabulary(), self.n_buckets
        self.fields = Vocabulary()
        return 0

    cdef int declare_fields(self, features) except -1:
        self.declared = _declared(features, self.categorical_columns, self.date_columns)
        self.features = features
        return 0

    cdef Py_ssize_t n_bytes(self) noexcept:
        if not self.keeps_names():
            return 0
        return bytes_of_names(self.width, self.vocabulary.text_size(self.width))

    cdef int accept_array(self, Py_ssize_t width) except -1:
        if width == self.array_width:
            return 0
        if self.kind == UNDECIDED and self.declared.needs_names:
            raise ValueError(
                "the fields that Features lists need names: pass dicts or a frame, not arrays"
            )
        if self.open_width and self.kind != NAMED:
            if self.kind == UNDECIDED:
                self.kind, self.width = POSITIONAL, self.n_buckets
            if not self.n_buckets:
                return self.limits.check_features(width)
            if width > INT32_MAX:
                raise ValueError(f"{width:,} columns are more than can be hashed, {INT32_MAX:,}")
            return 0
        if self.kind == UNDECIDED:
            self.limits.check_features(width)
            if self.n_buckets:
                raise ValueError("hashed features need names, or with arrays, open_width=True")
            if width == 0:
                raise ValueError("an example needs at least one feature")
            self.kind, self.width, self.array_width = POSITIONAL, width, width
            return 0
        if self.array_width < 0:
            raise ValueError(
                f"this {self.learner_name} knows its features by name, so it cannot read a row of "
                "numbers: pass a dict, tokens or a frame"
            )
        raise ValueError(
            f"X has {width} features, but {self.learner_name} is expecting {self.array_width} "
            "features as input"
        )

    cdef int set_columns(self, tuple columns) except -1:
        """Remember a frame's columns. If all are numeric, an array can stand for the frame."""
        indices = [self.vocabulary.index_of(name) for name in columns]
        self.columns, self.column_set = columns, frozenset(columns) or NO_COLUMNS
        takes_arrays = columns and min(indices) >= 0 and not self.declared.n_crosses
        self.array_width = len(columns) if takes_arrays else -1
        self.array_indices = unless_identity(indices) if self.array_width > 0 else None
        return 0

    cdef dict state(self):
        if self.kind != NAMED:
            return {"width": self.width, "numbered_columns": self.has_numbered_columns}
        other_names = None if self.other_names_unknown else self.has_other_names
        return {
            **names_state(self.vocabulary.arrays(0 if self.n_buckets else self.width)),
            "category_fields": as_list(self.fields),
            "columns": list(self.columns),
            "categorical_columns": list(self.categorical_columns),
            "date_columns": list(self.date_columns),
            "reads_as_version_1": self.is_version_1,
            **({"other_names": other_names} if self.n_buckets else {}),
        }

    cdef int restore(self, dict state) except -1:
        if "name_starts" not in state:
            width = read_count(state, "width")
            require(self.n_buckets in (0, width), "width")
            self.accept_array(width)
            self.width = width
            self.has_numbered_columns = read_value(state, "numbered_columns", bool)
            return 0
        lists = [read_value(state, key, list) for key in NAME_LISTS]
        require({type(name) for part in lists for name in part} <= {str, int}, "names")
        fields, columns, categorical, dates = lists
        require(len(set(fields)) == len(fields), "category_fields")
        self.is_version_1 = read_value(state, "reads_as_version_1", bool)
        self.reads_events &= not self.is_version_1
        self.categorical_columns, self.date_columns = tuple(categorical), tuple(dates)
        self.declare_fields(self.features)
        self.become_named()
        self.vocabulary = restored_names(state)
        self.fields.extend(fields)
        require(all([self.vocabulary.index_of(field) < 0 for field in fields]), "category_fields")
        with nogil:
            self.has_indicators = self.reads_events and _has_indicator(self.vocabulary)
        self.width = self.n_buckets or self.vocabulary.count
        require(not (self.n_buckets and (self.vocabulary.count or fields)), "names")
        if self.n_buckets:
            other_names = read_value(state, "other_names", (bool, type(None)))
            self.has_other_names = other_names is not False
            self.other_names_unknown = other_names is None
        require(len(set(columns)) == len(columns), "columns")
        return self.set_columns(tuple(columns))

    # These work on saved states, of schemas that have this one's settings.

    def names_in(self, dict state):
        return as_list(saved_names(state)) if "name_starts" in state else []

    def count_names(self, dict state):
        return len(state["name_starts"]) - 1 if "name_starts" in state else 0

    def width_in(self, dict state):
        return self.n_buckets or state.get("width") or self.count_names(state)

    def packed(self, dict state):
        """What a snapshot's state has besides."""
        return packed_names(state) if "name_starts" in state else {}

    def column_features(self):
        """The features that are columns of tables."""
        found = [self.vocabulary.index_of(name) for name in self.columns]
        return np.array([index for index in found if index >= 0], np.intp)

    def pruned(self, dict state, kept):
        """The part of the state that changes if only these features are kept."""
        cdef Vocabulary names = chosen_names(saved_names(state), kept)
        used = _fields_in_use(names, state["category_fields"])
        return names_state(names.arrays(names.count)) | {"category_fields": used}

    def merged(self, list states):
        """The state of a schema that has all their features, in order of arrival."""
        kinds = ["by name" if "name_starts" in state else "by position" for state in states]
        check_same("how they know features", kinds)
        if "name_starts" not in states[0]:
            widths = [state["width"] for state in states]
            check_same("width", [] if self.open_width else widths)
            numbered = any([state["numbered_columns"] for state in states])
            return {"width": max(widths), "numbered_columns": numbered}
        merged = {
            key: list(dict.fromkeys([name for state in states for name in state[key]]))
            for key in NAME_LISTS
        }
        versions = [1 if state["reads_as_version_1"] else 2 for state in states]
        check_same("the format version whose reading they keep", versions if self.features else [])
        merged["reads_as_version_1"] = versions[0] == 1
        cdef Vocabulary own, names = chosen_names(saved_names(states[0]), None)
        cdef Py_ssize_t index
        for state in states[1:]:
            own = saved_names(state)
            for index in range(own.count):
                if names.find(own.name(index)) < 0:
                    names.add(own.name(index))
        merged |= names_state(names.arrays(names.count))
        both = [field for field in merged["category_fields"] if names.index_of(field) >= 0]
        if both:
            raise cannot_merge(
                f"{min(both, key=str)!r} is a number in one, and a string in another"
            )
        if self.n_buckets:
            merged["other_names"] = any([state["other_names"] is not False for state in states])
        return merged

    def positions(self, dict state, dict merged):
        """(where each of the state's features is among the merged, how many those are)"""
        cdef Py_ssize_t index, width = self.width_in(merged)
        cdef cnp.ndarray places = np.arange(self.width_in(state), dtype=np.intp)
        if not self.count_names(state):
            return places, width
        cdef Vocabulary own = saved_names(state), names = saved_names(merged)
        for index in range(own.count):
            if not names.is_at(index, own.name(index)):
                break
        else:
            return places, width
        names = chosen_names(names, None)
        for index in range(own.count):
            (<cnp.npy_intp*>cnp.PyArray_DATA(places))[index] = names.find(own.name(index))
        return places, width


cdef list _fields_in_use(Vocabulary names, list fields):
    """A category's feature is named "field=value", and either part may have more such signs."""
    cdef Vocabulary paths = Vocabulary()
    paths.extend(dict.fromkeys(map(str, fields)))
    cdef Buffer is_used = Buffer()
    cdef int* used = is_used.ints(paths.count + 1) + 1  # so that UNKNOWN has a place
    cdef Py_ssize_t index, i, longest = -1
    for index in range(paths.count):
        longest = max(longest, paths.name(index).size)
    cdef Name name
    with nogil:
        for index in range(names.count):
            name = names.name(index)
            for i in range(min(name.size, longest + 1)):
                if name.data[i] == c'=':
                    used[paths.find(Name(name.data, i))] = True
    return [field for field in fields if used[paths.index_of(str(field))]]


include "declared.pxi"
include "pending.pxi"
include "indicators.pxi"
