"""Turns named values, or a list of tokens, into a sparse row.

A plain number under a string needs no new name, and is looked up as it is. All else becomes
`Entries` first.
"""

cdef Py_ssize_t MANY_ENTRIES = 8192
cdef object TOKEN = object()  # as a value: the name is a token, and no field that `Features` lists


@cython.final
cdef class RecordReader:
    def __cinit__(self, PendingFeatures pending):
        self.pending, self.schema, self.entries = pending, pending.schema, Entries(pending)
        self.storage, self.factors = self.entries.storage, Buffer()
        self.cache, self.keys, self.hashes = KeyCache(), Buffer(), Buffer()

    cdef inline int _begin(self, Py_ssize_t size) except -1:
        self.pending.add_size(size)
        self.entries.clear()
        self.has_gaps = False
        self.n_settled = self.pending.known.n_features + self.pending.n_new_names
        cdef bint needs_entries = self.schema.n_buckets or self.schema.declared.n_crosses
        self.finds_together = not needs_entries and self.pending.is_large()
        self.finds_at_once = not (needs_entries or self.finds_together)
        if self.cache.n_truncations != self.schema.vocabulary.n_truncations:
            self.cache.forget(self.schema.vocabulary.n_truncations)
        return self._make_room(size)

    cdef inline int _make_room(self, Py_ssize_t n_more) except -1:
        self.values = self.storage.values.doubles(self.entries.row_size + n_more)
        self.indices = self.storage.indices.ints(self.entries.row_size + n_more)
        return 0

    cdef inline Cursor _cursor(self) noexcept:
        cdef Py_ssize_t size_left = self.schema.limits.max_example_size - self.pending.example_size
        return Cursor(self.entries.row_size, size_left if self.finds_at_once else -1)

    cdef inline void _catch_up(self, Cursor cursor) noexcept:
        if self.finds_at_once:
            self.entries.row_size = cursor.row_size
            self.pending.example_size = self.schema.limits.max_example_size - cursor.size_left

    cdef inline bint _add_at_once(self, Cursor* cursor, PyObject* name, double value) except -1:
        """In a small model, add a finite number under a known string. Return whether it was."""
        if not (is_text(name) and isfinite(value) and text_length(name) <= cursor.size_left):
            return False
        cdef int index = self.cache.find(name)
        if index < 0:
            index = self._search(<str>name)
            if index < 0:
                return False
        self.values[cursor.row_size], self.indices[cursor.row_size] = value, index
        cursor.row_size += 1
        cursor.size_left -= text_length(name)
        return True

    cdef int _search(self, str name) except -2:
        cdef int index = self.pending.index_of(name)
        if 0 <= index < self.n_settled:
            self.cache.add(name, index)
        return index

    cdef bint _add_together(self, PyObject** names, Py_ssize_t count, bint are_fields) except -1:
        """In a large model, add all of a row's names, and return whether it could.

        They must be ASCII, and known already if `Features` may have given them a role.
        """
        cdef uint32_t* hashes = <uint32_t*>self.hashes.ints(count)
        cdef Py_ssize_t j, size = 0
        for j in range(count):
            prefetch(names[j])
        for j in range(count):
            if not is_ascii(names[j]):
                return False
            size += text_length(names[j])
            if size > self.schema.limits.max_example_size:
                return False
            hashes[j] = self.schema.vocabulary.hash(ascii_name(names[j]))
        self.schema.limits.check_example_size(self.pending.example_size + size)
        self.pending.guess_all(hashes, count, self.indices, self.weights)
        for j in range(count):
            self.indices[j] = self.pending.confirm(self.indices[j], ascii_name(names[j]), hashes[j])
            if self.indices[j] < 0:
                if are_fields and self.schema.declared.needs_names:
                    return False
                self.indices[j] = self.pending.add_number(ascii_name(names[j]))
                self.has_gaps |= self.indices[j] == SKIPPED_NAME
        self.entries.row_size = count
        self.pending.example_size += size
        return True

    cdef bint _add_numbers(self, dict x) except -1:
        """Like `_add_together`, for a dict whose values are all finite numbers."""
        cdef PyObject** keys = <PyObject**>self.keys.reserve(len(x) * sizeof(PyObject*))
        cdef PyObject* item
        cdef Py_ssize_t position = 0, count = 0, size = len(x)
        self._make_room(size)
        while count < size and PyDict_Next(x, &position, keys + count, &item):
            self.values[count] = plain_number(item)
            if not isfinite(self.values[count]):
                return False
            count += 1
        return self._add_together(keys, count, True)

    cdef inline Cursor _add_field(self, Cursor cursor, name, value, Py_ssize_t n_left) except *:
        self._catch_up(cursor)
        self.entries.may_repeat |= type(name) is not str and type(name) is not int
        name = as_name(name)
        self.pending.add_size(len(<str>name) if type(name) is str else 0)
        self.pending.note_field(name)
        if value is TOKEN:
            self.entries.add_token(name)
        else:
            self.entries.add_field(name, value)
        if not self.finds_at_once:
            return cursor
        self._make_room(n_left)
        return self._cursor()

    cdef int read_dict(self, dict x, Row* row) except -1:
        cdef Py_ssize_t position = 0, n_left = len(x)
        cdef PyObject* key
        cdef PyObject* item
        self._begin(n_left)
        cdef Cursor cursor = self._cursor()
        with cython.critical_section(x):
            if self.finds_together and self._add_numbers(x):
                return self._finish(cursor, row)
            while n_left and PyDict_Next(x, &position, &key, &item):
                n_left -= 1
                if not self._add_at_once(&cursor, key, plain_number(item)):
                    name, value = <object>key, <object>item  # the user's code may drop them
                    cursor = self._add_field(cursor, name, value, n_left)
            if n_left or PyDict_Next(x, &position, NULL, NULL):
                raise changed_while_read()
        return self._finish(cursor, row)

    cdef int read_record(self, Record x, Row* row) except -1:
        cdef const Column* column = <Column*>x.table.columns.data
        cdef Py_ssize_t n_left
        cdef double number
        self._begin(x.table.width)
        cdef Cursor cursor = self._cursor()
        for n_left in reversed(range(x.table.width)):
            number = NAN if column.cells else number_at(column, x.row)
            if not self._add_at_once(&cursor, column.name, number):
                value = (<tuple>column.cells)[x.row] if column.cells else number
                cursor = self._add_field(cursor, <object>column.name, value, n_left)
            column += 1
        return self._finish(cursor, row)

    cdef int read_tokens(self, x, Row* row) except -1:
        """Read a list or a tuple of tokens, each with the value 1."""
        cdef Py_ssize_t count = 0, size = len(x)
        self._begin(size)
        cdef Cursor cursor = self._cursor()
        self.entries.may_repeat = True
        with cython.critical_section(x):
            if self.finds_together and len(x) == size:
                for count in range(size):
                    self.values[count] = 1
                count = size if self._add_together(PySequence_Fast_ITEMS(x), size, False) else 0
            while count < min(size, PySequence_Fast_GET_SIZE(x)):
                if not self._add_at_once(&cursor, PySequence_Fast_ITEMS(x)[count], 1):
                    given = <object>PySequence_Fast_ITEMS(x)[count]  # the user's code may drop it
                    cursor = self._add_field(cursor, as_token(given), TOKEN, size - count)
                count += 1
            if len(x) != size:
                raise changed_while_read()
        return self._finish(cursor, row)

    cdef int _finish(self, Cursor cursor, Row* row) except -1:
        cdef Py_ssize_t j
        self._catch_up(cursor)
        if self.entries.count:
            self._look_up(0)
            for j in range(self.schema.declared.n_crosses):
                self._add_cross(<int*>self.schema.declared.crosses.data + 2 * j)
            if self.entries.count > MANY_ENTRIES:
                self.pending.example_size += LARGE_EXAMPLE  # so that the buffers are let go
        row[0] = Row(self.values, self.indices, self.entries.row_size, self.pending.n_new_names > 0)
        if self.has_gaps:
            row.size = 0
            for j in range(self.entries.row_size):
                self.values[row.size], self.indices[row.size] = self.values[j], self.indices[j]
                row.size += self.indices[j] != SKIPPED_NAME
        # {"a": "b", "a=b": 1} has one feature twice, and so may a list of objects.
        if not (self.schema.n_buckets or (self.merges_repeats and self.entries.may_repeat)):
            return 0
        if self.schema.n_buckets or self.schema.reads_events:
            return self.storage.merge_present(row)
        return self.storage.merge_repeats(row)

    cdef int _look_up(self, Py_ssize_t first) except -1:
        """Find the features of the entries from `first` on, and drop the repeats in their sets."""
        cdef Entry* entry
        cdef Entry* start = self.entries.at(first)
        cdef Entry* stop = self.entries.at(self.entries.count)
        cdef Name name
        cdef Py_ssize_t j
        self._make_room(0)
        cdef uint32_t* hashes = <uint32_t*>self.hashes.ints(2 * (stop - start))
        cdef int* guesses = <int*>hashes + (stop - start)
        if not self.schema.n_buckets:
            for j in range(stop - start):
                name = self.entries.names.name(name_span(start + j))
                hashes[j] = self.schema.vocabulary.hash(name)
            self.pending.guess_all(hashes, stop - start, guesses, self.weights)
        for j in range(stop - start):
            entry = start + j
            name = self.entries.names.name(name_span(entry))
            if self.schema.n_buckets:
                entry.index = stable_hash(name) & (self.schema.n_buckets - 1)
            else:
                entry.index = self.pending.confirm(guesses[j], name, hashes[j])
                if entry.index < 0:
                    entry.index = self._add_name(entry, name)
                    self.has_gaps |= entry.index == SKIPPED_NAME
            self.indices[entry.position] = entry.index
        cdef const Span* sets = <Span*>self.entries.sets.data
        for j in range(self.entries.n_sets):
            self.has_gaps |= self.storage.mark_repeats(
                self.indices + sets[j].start, sets[j].size, SKIPPED_NAME
            )
        self.entries.n_sets = 0
        return 0

    cdef int _add_name(self, const Entry* entry, Name name) except -1:
        cdef Span path = Span(entry.path_start, entry.path_size)
        cdef Name field = self.entries.names.name(self.entries.marked(path))
        if entry.kind == NUMBER and self.pending.reads_table and not self.learning:
            self.pending.check_type(name, "a number")
            return SKIPPED_NAME  # its column was always missing, so it is as if never learned
        if entry.kind == NUMBER:
            return self.pending.add_number(name)
        if entry.kind == CATEGORY:
            return self.pending.add_category(name, field)
        if entry.kind == DATE:
            return self.pending.add_date(name, field)
        if entry.kind == NO_NUMBER:  # which does not say whether its field is numeric
            if (timestamp := self.pending.timestamp_of(field)) >= 0:
                return timestamp
            self.pending.dropped_missing |= not self.pending.has_field(field)
            return SKIPPED_NAME
        if entry.kind == INDICATOR and not self.learning:
            return SKIPPED_NAME  # as an unseen name, it would count in a Winnow or a kernel
        return self.pending.add_name(name)

    cdef int _add_cross(self, const int* members) except -1:
        cdef Py_ssize_t i, j, first = self.entries.count, n_left = self._gather(members[0], 0)
        cdef Py_ssize_t count = self._gather(members[1], n_left)
        cdef const Py_ssize_t* factors = <Py_ssize_t*>self.factors.data
        if n_left * (count - n_left) > self.schema.limits.max_cross_size:
            names = [decode_name(self.schema.declared.paths.name(members[i])) for i in range(2)]
            self.schema.limits.refuse_cross(names, n_left * (count - n_left))
        for i in range(n_left):
            # A field that is crossed with itself has each pair once.
            for j in range(n_left + i * (members[0] == members[1]), count):
                self._add_product(
                    self.entries.at(factors[i]), self.entries.at(factors[j]),
                    members[0] == members[1],
                )
        return self._look_up(first)

    cdef Py_ssize_t _gather(self, int number, Py_ssize_t count) except -1:
        """Add a field's entries to the first `count` of `factors`, and return their new number."""
        cdef const Member* members = <Member*>self.entries.members.data
        cdef Py_ssize_t j, k
        cdef const Entry* entry
        for k in range(self.entries.n_members):
            for j in range(members[k].start, members[k].stop if members[k].number == number else 0):
                entry = self.entries.at(j)
                is_repeat = self.indices[entry.position] != entry.index
                is_unknown = entry.kind == INDICATOR and entry.index == SKIPPED_NAME
                if not (entry.kind == NO_NUMBER or is_repeat or is_unknown):
                    self.factors.sizes(count + 1)[count] = j
                    count += 1
        return count

    cdef int _add_product(self, const Entry* left, const Entry* right, bint is_unordered) except -1:
        cdef NameBuffer names = self.entries.names
        cdef const double* values = <double*>self.storage.values.data
        cdef double product = values[left.position] * values[right.position]
        cdef Span first = _unmarked(names, name_span(left))
        cdef Span second = _unmarked(names, name_span(right))
        if is_unordered and _comes_before(names.name(second), names.name(first)):
            first, second = second, first
        self.pending.add_size(1 + first.size + second.size)
        cdef Py_ssize_t start = names.size
        names.add_copy(first)
        names.add_bytes(" * ", 3)
        names.add_copy(second)
        if not isfinite(product):
            raise not_finite(decode_name(names.name(names.since(start))), product)
        return self.entries.add_derived(names.since(start), product)

    cdef dict bucket_names(self):
        """Names that share a bucket are joined."""
        cdef Py_ssize_t j
        cdef const Entry* entry
        buckets = {}
        for j in range(self.entries.count):
            entry = self.entries.at(j)
            if entry.kind != NO_NUMBER:
                name = decode_name(self.entries.names.name(name_span(entry)))
                buckets.setdefault(entry.index, {})[name] = None
        return {
            index: next(iter(names)) if len(names) == 1 else " | ".join(map(str, names))
            for index, names in buckets.items()
        }


cdef inline Span _unmarked(NameBuffer names, Span span) noexcept:
    cdef bint is_integer = span.size > 0 and <unsigned char>names.name(span).data[0] == INTEGER_MARK
    return Span(span.start + is_integer, span.size - is_integer)


cdef inline bint _comes_before(Name first, Name second) noexcept:
    cdef int order = memcmp(first.data, second.data, min(first.size, second.size))
    return order < 0 if order else first.size < second.size
