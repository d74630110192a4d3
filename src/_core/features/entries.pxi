"""Flattens a record into entries: the names and values of its features.

It knows nothing of the model's names, so they can all be looked up together afterwards.
"""

cdef Py_ssize_t LONG_FIELD = 64  # bytes; past it, a text's name counts again for each token


@cython.final
cdef class Entries:
    def __cinit__(self, PendingFeatures pending):
        self.pending, self.schema, self.names = pending, pending.schema, NameBuffer()
        self.entries, self.sets, self.members, self.tokens = Buffer(), Buffer(), Buffer(), Tokens()
        self.storage = RowStorage()

    cdef inline int add_field(self, name, value) except -1:
        """A field of the record itself, whose name is exactly a `str` or an `int`."""
        if type(name) is int:
            self.names.add_bytes(b"\xff", 1)
        cdef Py_ssize_t start = self.names.size
        self._add_key(name)
        cdef Span path = self.names.since(start)
        if type(name) is int:
            self.names.add_bytes(b" ", 1)  # so that longer names are built apart from the mark
        return self._add_declared(path, ANYTHING, value)

    cdef int add_token(self, str token) except -1:
        cdef Py_ssize_t start = self.names.size
        self._add_key(token)
        return self._add(NUMBER, self.names.since(start), self.names.since(start), 1)

    cdef int add_derived(self, Span name, double value) except -1:
        self.may_repeat = True
        return self._add(DERIVED, name, name, value)

    cdef inline int _add_key(self, key) except -1:
        if type(key) is str:
            return self.names.add_text(key, 0, len(<str>key))
        return self.names.add_integer(key)

    cdef inline int _add(self, EntryKind kind, Span name, Span path, double value) except -1:
        cdef Entry* entries = <Entry*>self.entries.reserve((self.count + 1) * sizeof(Entry))
        entries[self.count] = Entry(
            name.start, name.size, path.start, path.size, kind, self.row_size, 0
        )
        self.storage.values.doubles(self.row_size + 1)[self.row_size] = value
        self.count += 1
        self.row_size += 1
        return 0

    cdef inline Py_ssize_t _extend(self, Span path, const char* suffix, Py_ssize_t size) except -1:
        """Begin a name with a field's path and a suffix, and return where it starts."""
        if path.start + path.size != self.names.size:
            self.names.add_copy(path)
        self.names.add_bytes(suffix, size)
        return self.names.size - size - path.size

    cdef inline Span marked(self, Span path) noexcept:
        """The field's name as the model knows it: with the mark of an integer, if it is one."""
        cdef bint is_integer = <unsigned char>self.names.name(path).data[-1] == INTEGER_MARK
        return Span(path.start - is_integer, path.size + is_integer)

    cdef object _name_of(self, Span path):
        return decode_name(self.names.name(self.marked(path)))

    cdef inline int _add_declared(self, Span path, Role role, value) except -1:
        """Add a value, in the role that `Features` gives its field, or else the enclosing one."""
        cdef int number = self.schema.declared.find(self.names.name(path))
        if number < 0:
            return self._add_value(path, role, value)
        cdef Declaration declaration = self.schema.declared.at(number)
        cdef Py_ssize_t first = self.count
        if declaration.role != IGNORED:
            self._add_value(path, declaration.role or role, value)
        return self._note_member(number, first) if declaration.is_crossed else 0

    cdef int _note_member(self, int number, Py_ssize_t first) except -1:
        cdef Member* members = <Member*>self.members.reserve((self.n_members + 1) * sizeof(Member))
        members[self.n_members] = Member(number, first, self.count)
        self.n_members += 1
        return 0

    cdef int _note_set(self, Py_ssize_t first) except -1:
        """Each feature of the row from `first` on is to count only once."""
        if self.row_size > first + 1:
            (<Span*>self.sets.reserve((self.n_sets + 1) * sizeof(Span)))[self.n_sets] = Span(
                first, self.row_size - first
            )
            self.n_sets += 1
        return 0

    cdef int _add_value(self, Span path, Role role, value) except -1:
        cdef double number = plain_number(<PyObject*>value)
        if isfinite(number):
            return self._add_number(path, role, number, value)
        self.may_repeat = True
        if isinstance(value, str):
            return self._add_string(path, role, <str>as_token(value))
        if self.schema.reads_events:
            if type(value) is dict:
                return self._add_object(path, role, <dict>value)
            if isinstance(value, (list, tuple)):
                return self._add_list(path, role, value)
        if self.schema.allows_missing and (value is None or is_missing(value)):
            return self._add_missing(path, role)
        if self.schema.reads_events and _is_date(value) and role in (ANYTHING, DATES):
            return self._add_date(path, _seconds_of(value), value)
        return self._add_other(path, role, value)

    cdef int _add_other(self, Span path, Role role, value) except -1:
        name = self._name_of(path)
        plain = value if is_number(value) else _as_plain(name, value, role, self.schema.limits)
        if plain is not value:
            if not self.schema.reads_events:
                raise _needs_features(self.schema, name, value)
            return self._add_value(path, role, plain)
        if role == TEXT:
            return self._add_number(path, role, 0, value)  # which refuses it
        cdef double number = as_number(value, name, self.schema.allows_missing)
        if isnan(number) and self.schema.allows_missing:
            return self._add_missing(path, role)
        if not (isfinite(number) or (role == CATEGORIES and isinstance(value, int))):
            raise not_finite(name, number)
        return self._add_number(path, role, number, value)

    cdef int _add_number(self, Span path, Role role, double number, value) except -1:
        if role == ANYTHING or role == NUMBERS:
            return self._add(NUMBER, self.marked(path), path, number)
        self.may_repeat = True
        if role == DATES:
            return self._add_date(path, number, value)
        if role == TEXT:
            raise InputTypeError(
                f"feature {self._name_of(path)!r:.200} is a text field, but is {value!r:.60}"
            )
        if type(value) is not int:
            return self._add_string(path, role, category_text(value))
        cdef Py_ssize_t start = self._extend(path, "=", 1)
        self.names.add_integer(value)
        return self._add(CATEGORY, self.names.since(start), path, 1)

    cdef int _add_string(self, Span path, Role role, str value) except -1:
        self.pending.add_size(len(value))
        if self.schema.folds_categories and role in (ANYTHING, CATEGORIES):
            value = self._folded(value, 1).strip()
            if value.endswith(".0") and value[:len(value) - 2].isdigit():  # as pandas writes ids
                value = value[:len(value) - 2]
        if len(value) == 0 and self.schema.reads_events:
            return self._add_missing(path, role)
        if role == TEXT:
            return self._add_text(path, value)
        if role == DATES or role == NUMBERS:
            return self._parse(path, role, value)
        cdef Py_ssize_t start = self._extend(path, "=", 1)
        self.names.add_text(value, 0, len(value))
        return self._add(CATEGORY, self.names.since(start), path, 1)

    cdef str _folded(self, str value, Py_ssize_t n_uses):
        """Normalising can make a string many times as long, so its size is counted first."""
        cdef Py_ssize_t most = self.schema.limits.max_example_size // n_uses
        self.pending.add_size(n_uses * normalized_length(value, most) - len(value))
        return fold(value)

    cdef int _parse(self, Span path, Role role, str value) except -1:
        cdef double number = NAN
        if role == DATES:
            number = _parse_seconds(value, self.schema.features.date_order)
        else:
            try:
                number = float(value)
            except ValueError:
                pass
        if isfinite(number):
            return self._add_number(path, role, number, value)
        if value.strip().lower() in PLACEHOLDERS:
            return self._add_missing(path, role)
        if role == DATES:
            raise _not_a_date(self._name_of(path), value, self.schema.features.date_order)
        raise InputTypeError(
            f"feature {self._name_of(path)!r:.200} is {value!r:.60}, which is not a finite number"
        )

    cdef int _add_missing(self, Span path, Role role) except -1:
        """The NaN tells a missing number from an absent key, which may be a zero."""
        if role == ANYTHING or role == NUMBERS:
            self._add(NO_NUMBER, self.marked(path), path, NAN)
        if not self.schema.reads_events:
            return 0
        cdef Py_ssize_t start = self._extend(path, MISSING_SUFFIX, len(MISSING_SUFFIX))
        cdef Span indicator = self.names.since(start)
        # A model that hashes cannot look up whether this field has had dates.
        if role == DATES or (role == ANYTHING and self.schema.n_buckets):
            self._add(NO_NUMBER, self._timestamp_name(path), path, NAN)
        return self._add(INDICATOR, indicator, path, 1)

    cdef Span _timestamp_name(self, Span path) except *:
        return self.names.since(self._extend(path, TIMESTAMP_SUFFIX, len(TIMESTAMP_SUFFIX)))

    cdef int _add_date(self, Span path, double seconds, value) except -1:
        if FIRST_DAY <= seconds <= LAST_DAY and is_number(value) and seconds == floor(seconds):
            seconds = readings(f"{seconds:.0f}").get(None, seconds)
        if not FIRST_SECOND <= seconds <= LAST_SECOND or _is_flag(value):
            raise _not_a_date(self._name_of(path), value, None)
        cdef DateParts parts = _parts_of(seconds)
        cdef char[2] hour = [c'0' + parts.hour // 10, c'0' + parts.hour % 10]
        cdef Span timestamp = self._timestamp_name(path)
        cdef int number = self.schema.declared.find(self.names.name(timestamp))
        if not (self.n_lists_of_objects or self._is_ignored(number)):  # a sum of times is no time
            self._add(DATE, timestamp, path, seconds)
            if number >= 0:
                self._note_member(number, self.count - 1)
        self._add_date_part(path, ".hour=", 6, hour, 2)
        self._add_date_part(path, ".weekday=", 9, parts.weekday, 3)
        return self._add_date_part(path, ".month=", 7, parts.month, 3)

    cdef inline int _add_date_part(
        self, Span date, const char* suffix, Py_ssize_t suffix_size, const char* value,
        Py_ssize_t size,
    ) except -1:
        cdef Py_ssize_t start = self._extend(date, suffix, suffix_size)
        cdef Name part = self.names.name(Span(start, self.names.size - start - 1))
        cdef int number = self.schema.declared.find(part)
        if self._is_ignored(number):
            return 0
        self.names.add_bytes(value, size)
        self._add(DERIVED, self.names.since(start), date, 1)
        return self._note_member(number, self.count - 1) if number >= 0 else 0

    cdef inline bint _is_ignored(self, int number) noexcept:
        return number >= 0 and self.schema.declared.at(number).role == IGNORED

    cdef int _add_text(self, Span path, str value) except -1:
        """Each distinct token becomes a category of the field."""
        cdef int shortest = self.schema.shortest_char_ngram
        cdef int longest = self.schema.longest_char_ngram
        cdef Py_ssize_t first = self.row_size
        value = self._folded(value, self.schema.longest_ngram + longest - shortest + 1)
        count = self.tokens.split(value, self.schema.longest_ngram, self.schema.reads_events)
        self._add_tokens(path, count, False)
        if longest:
            self._add_tokens(path, self.tokens.split_characters(value, shortest, longest), True)
        return self._note_set(first)

    cdef int _add_tokens(self, Span path, Py_ssize_t count, bint is_quoted) except -1:
        cdef const TokenSpan* spans = <TokenSpan*>self.tokens.spans.data
        cdef Py_ssize_t j, start
        self.pending.add_size(count * max(path.size - LONG_FIELD, 0))
        for j in range(count):
            start = self._extend(path, '="', 2) if is_quoted else self._extend(path, "=", 1)
            self.names.add_text(self.tokens.text, spans[j].start, spans[j].stop)
            if is_quoted:
                self.names.add_bytes('"', 1)
            self._add(CATEGORY, self.names.since(start), path, 1)
        self.tokens.text = None
        return 0

    cdef inline int _go_into(self, Span path, Py_ssize_t list_length) except -1:
        self.depth += 1
        if self.depth > self.schema.limits.max_depth:
            self.schema.limits.refuse_depth(self._name_of(path))
        if list_length > self.schema.limits.max_list_length:
            self.schema.limits.refuse_list(self._name_of(path), list_length)
        return 0

    cdef int _add_object(self, Span path, Role role, dict fields) except -1:
        cdef Py_ssize_t start, position = 0, size = len(fields)
        cdef PyObject* key
        cdef PyObject* item
        self._go_into(path, 0)
        self.pending.add_size(size * (1 + path.size))
        with cython.critical_section(fields):
            for _ in range(size):
                if not PyDict_Next(fields, &position, &key, &item):
                    raise changed_while_read()
                name, value = <object>key, <object>item  # the user's code may drop them
                name = as_name(name)
                self.pending.add_size(len(<str>name) if type(name) is str else 0)
                start = self._extend(path, ".", 1)
                self._add_key(name)
                self._add_declared(self.names.since(start), role, value)
            if len(fields) != size:
                raise changed_while_read()
        self.depth -= 1
        return 0

    cdef int _add_list(self, Span path, Role role, given) except -1:
        """Strings and objects all belong to the list's own field. Others make a vector."""
        self._go_into(path, len(given))
        cdef tuple items = PyList_AsTuple(given) if type(given) is list else tuple(given)
        cdef Py_ssize_t place, start, first = self.row_size
        cdef Form form, found = NO_FORM
        self.pending.add_size(len(items) * (1 + path.size))
        for item in items:
            form = _form_of(item, role)
            if form and found and form != found:
                raise InputTypeError(
                    f"feature {self._name_of(path)!r:.200} is a list of mixed types: make them "
                    "alike, or list it in Features(categories=...)"
                )
            found = found or form
        self.n_lists_of_objects += found == OBJECTS
        for place in range(len(items)):
            if found == VECTOR:
                start = self._extend(path, "[", 1)
                self.names.add_integer(place)
                self.names.add_bytes("]", 1)
                self._add_declared(self.names.since(start), role, items[place])
            else:
                self._add_value(path, role, items[place])
        self.n_lists_of_objects -= found == OBJECTS
        self.depth -= 1
        return self._note_set(first) if found == TAGS else 0


cdef enum Form:  # of a list
    NO_FORM
    TAGS
    OBJECTS
    VECTOR


cdef inline Form _form_of(item, Role role) except *:
    if isinstance(item, str):
        return NO_FORM if not len(<str>item) else VECTOR if role in (DATES, NUMBERS) else TAGS
    if not is_number(item) and (is_uuid(item) or isinstance(item, Mapping)):
        return TAGS if is_uuid(item) else OBJECTS
    return NO_FORM if is_missing(item) else TAGS if role == TEXT or role == CATEGORIES else VECTOR


cdef object _as_plain(name, value, Role role, LimitChecker limits):
    """A new dict, list, string or number that stands for the value, or else the value itself."""
    if isinstance(value, (cnp.ndarray, list, tuple, set, frozenset)):
        size = value.size if isinstance(value, cnp.ndarray) else len(value)
        if size > limits.max_list_length:
            limits.refuse_list(name, size)
    if isinstance(value, cnp.ndarray):
        if value.ndim == 0:
            return value if value.dtype.kind == "O" else value[()]
        return list(value) if value.dtype.kind in "mM" else value.tolist()
    if isinstance(value, (list, tuple, set, frozenset)):
        # A set's own order depends on the hash seed.
        return sorted(value, key=repr) if isinstance(value, (set, frozenset)) else list(value)
    if isinstance(value, Mapping):
        return dict(value.items())
    if role != DATES and (isinstance(value, timedelta) or cnp.is_timedelta64_object(value)):
        return value.total_seconds() if isinstance(value, timedelta) else float(value / SECOND)
    if _is_date(value) or is_uuid(value) or isinstance(value, time):
        return str(value)
    # Such as the intervals of a categorical column
    has_text = type(value).__str__ is not object.__str__ and not isinstance(value, (bytes, Number))
    return str(value) if role == CATEGORIES and has_text else value


cdef object _needs_features(Schema schema, name, value):
    remedy = "fit it again" if schema.allows_missing else "give it features=Features()"
    return InputTypeError(
        f"feature {name!r:.200} is {value!r:.60}, which is not a number or a string: for this "
        f"{schema.learner_name} to read such values, {remedy}"
    )
