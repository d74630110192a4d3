"""Chooses which of a frame's columns a model reads, and their order. A Series is one row."""


cdef tuple match_columns(frame, PendingFeatures pending, bint learning):
    """Return (the columns to read, whether they are read by name rather than by position)."""
    cdef Schema schema = pending.schema
    cdef list names = frame.names
    cdef bint is_numbered = type(names[0]) is int and names == list(range(len(names)))
    if schema.kind == UNDECIDED:
        takes_array = schema.open_width or not schema.n_buckets
        if is_numbered and takes_array and not schema.declared.needs_names and frame.is_numeric():
            schema.accept_array(len(names))
            schema.has_numbered_columns = True
        else:
            schema.become_named()
            _declare_types(frame, schema)
    if schema.kind == POSITIONAL:
        is_as_trained = is_numbered and len(names) == schema.width
        return names if is_as_trained else _by_position(frame, schema, learning), False
    # A model trained on named columns reads columns 0, 1, 2, ... by position.
    if is_numbered and schema.array_width > 0 and type(schema.columns[0]) is str:
        if not all([name.isdecimal() for name in schema.columns if type(name) is str]):
            return names, False
    return _by_name(frame, pending, learning), True


cdef int _declare_types(frame, Schema schema) except -1:
    """Records have no such types, and may give these columns as numbers or strings."""
    categorical, dated = frame.typed_columns()
    schema.categorical_columns = tuple(categorical)
    schema.date_columns = tuple(dated) if schema.reads_events else ()
    return schema.declare_fields(schema.features)


cdef list _by_position(frame, Schema schema, bint learning):
    cdef list names = _other_columns(frame, frozenset()) if frame.index_names else frame.names
    if not schema.has_numbered_columns:
        return names
    # PyArrow and Polars name columns only by strings, such as "0".
    spelled = {str(name): name for name in names}
    if type(names[0]) is not int and "0" not in spelled:
        return names
    trained = [str(j) for j in range(len(names) if schema.open_width else schema.width)]
    _require_columns(spelled, trained)
    columns = [spelled.pop(text) for text in trained]
    return columns + list(spelled.values()) if learning else columns


cdef list _by_name(frame, PendingFeatures pending, bint learning):
    """List the columns in training order, so that reordering a frame's changes no bit."""
    cdef Schema schema = pending.schema
    cdef list names = list(schema.columns + (pending.new_columns or ())), others = []
    if names != frame.names:
        _require_columns(set(frame.names), names)
        others = [
            name for name in _other_columns(frame, frozenset(names))
            if schema.declared.role_of(name) != IGNORED
        ]
        for field in sorted(schema.declared.needed.difference(map(str, frame.names))):
            if not _is_among(field, frame.names) and (
                (learning and others) or schema.n_buckets or _was_learned(field, pending)
            ):
                raise ValueError(
                    f"Features lists the field {field!r}, which is not one of the columns "
                    f"{frame.names!r:.300}"
                )
    elif schema.array_width > 0:
        return names
    if learning:
        pending.new_columns = (*(pending.new_columns or ()), *others) or None
        return names + others
    learned = [name for name in names + others if _was_learned(name, pending)]
    if not (learned or names):
        raise ValueError(f"the model has learned none of the columns {frame.names!r:.300}")
    return learned


cdef bint _is_among(str field, list columns) except -1:
    """Whether it is one of them, or may be inside one."""
    return any([f"{field}.".startswith(f"{column}.") for column in columns])


cdef bint _was_learned(name, PendingFeatures pending) except -1:
    cdef Schema schema = pending.schema
    if schema.n_buckets:
        return schema.has_other_names or name in schema.column_set
    if any([_is_among(field, [name]) for field in schema.declared.crossed]):
        return True  # its own names may have been pruned
    encoded = encode_name(name)
    return (
        pending.find(name_in(encoded)) >= 0 or pending.has_field(name_in(encoded))
        or schema.vocabulary.has_part_of(name)
    )


cdef int _require_columns(given, list trained) except -1:
    missing = [name for name in trained if name not in given]
    if missing:
        raise ValueError(f"the frame lacks columns that the model was trained on: {missing!r:.300}")
    return 0


cdef list _other_columns(frame, frozenset known):
    return [name for name in frame.names if name not in known and name not in frame.index_names]


cdef class _Series:
    """A pandas Series, with the part of a frame's interface that `match_columns` uses."""

    cdef readonly list names
    cdef readonly tuple index_names
    cdef dict values

    def __init__(self, x, list labels):
        self.names, self.index_names = column_names(labels), ()
        self.values = dict(zip(self.names, x.tolist(), strict=True))
        if len(self.values) < len(labels):
            raise ValueError("the series has more than one value with the same name")

    def is_numeric(self):
        return not any([isinstance(value, str) for value in self.values.values()])

    def typed_columns(self):
        return (), ()


cdef object read_series(x, PendingFeatures pending, bint learning):
    """Turn a pandas Series into a dict or an array. If its names are strings, it may lack any."""
    cdef Schema schema = pending.schema
    if len(x) == 0 or (schema.kind == POSITIONAL and not schema.has_numbered_columns):
        return np.asarray(x)
    labels = x.index.tolist()
    cdef _Series row = _Series(x, labels)
    if schema.kind == POSITIONAL or not any([isinstance(label, str) for label in labels]):
        names, is_named = match_columns(row, pending, learning)
    elif learning or not schema.columns:
        names, is_named = row.names, True
    else:
        names, is_named = [name for name in row.names if _was_learned(name, pending)], True
    if not is_named:
        return np.asarray(x) if names == row.names else [row.values[name] for name in names]
    pending.n_columns = len(names)
    return {name: row.values[name] for name in names}
