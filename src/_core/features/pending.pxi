"""The changes to a schema that examples would make, kept apart until they are learned."""

cdef Py_ssize_t MOST_NAMES_TO_CLEAR = 4096  # past it, the table is let go, so its memory is too
cdef Py_ssize_t MOST_NAMES_AT_ONCE = 2048


@cython.final
cdef class PendingFeatures:
    def __cinit__(self, Schema schema):
        self.schema = schema

    cdef int begin(self) except -1:
        """Forget all new names, and take the schema as it stands to be what is known."""
        if self.has_changes():
            if self.n_new_names > MOST_NAMES_TO_CLEAR:
                self.new = self.new_fields = None
            elif self.new is not None:
                self.new.truncate(0)
                self.new_fields.truncate(0)
            self.new_columns, self.n_new_names, self.n_new_fields, self.n_skipped = None, 0, 0, 0
        self.widest, self.n_columns, self.has_other_names = 0, 0, False
        self.is_committed = False
        self.known = self.schema.size()
        return 0

    cdef SchemaSize schema_size(self) noexcept:
        if not self.schema.keeps_names():
            return SchemaSize(
                max(self.schema.width, self.widest), 0, 0,
                self.known.has_other_names or self.has_other_names,
            )
        return SchemaSize(
            self.known.n_features + self.n_new_names,
            self.known.n_fields + self.n_new_fields,
            self.n_skipped,
            False,
        )

    cdef Py_ssize_t new_bytes(self) except -1:
        if self.n_new_names == 0:
            return 0
        cdef Py_ssize_t text_size = self.schema.vocabulary.text_size(self.known.n_features)
        text_size += self.new.text_size(self.n_new_names)
        cdef Py_ssize_t count = self.known.n_features + self.n_new_names
        return bytes_of_names(count, text_size) - self.schema.n_bytes()

    cdef object name_of(self, int index):
        if index < self.known.n_features:
            return decode_name(self.schema.vocabulary.name(index))
        return decode_name(self.new.name(index - self.known.n_features))

    cdef int forget_since(self, SchemaSize schema_size) except -1:
        self.widest, self.n_skipped = (
            min(self.widest, schema_size.n_features), schema_size.n_skipped
        )
        self.has_other_names &= schema_size.has_other_names
        if self.n_new_names or self.n_new_fields:
            # A size from before the schema had a kind counts no features.
            self.n_new_names = max(schema_size.n_features - self.known.n_features, 0)
            self.n_new_fields = max(schema_size.n_fields - self.known.n_fields, 0)
            self.new.truncate(self.n_new_names)
            self.new_fields.truncate(self.n_new_fields)
        return 0

    cdef int stage(self, Lock state_lock) except -1:
        """Do most of `commit`'s work a little at a time. Readers ignore names past the width."""
        while self.n_new_names - self.n_staged > MOST_NAMES_AT_ONCE:
            with state_lock:
                stop = self.n_staged + MOST_NAMES_AT_ONCE
                self.schema.vocabulary.add_range(self.new, self.n_staged, stop)
                self.n_staged = stop
            pause()
        return 0

    cdef int unstage(self) except -1:
        if self.schema.keeps_names():
            self.n_staged = 0
            self.schema.vocabulary.truncate(self.schema.width)
        return 0

    cdef int commit(self) except -1:
        """Add the new names to the schema."""
        self.is_committed = True
        self.schema.has_other_names |= self.has_other_names
        if self.new is not None:
            self.schema.vocabulary.add_range(self.new, self.n_staged, self.n_new_names)
            self.schema.fields.add_range(self.new_fields, 0, self.n_new_fields)
            self.n_staged = 0
            self.schema.has_indicators |= self.schema.reads_events and _has_indicator(self.new)
        self.schema.width = self.schema_size().n_features
        if self.new_columns is not None:
            self.old_columns = self.schema.columns
            self.schema.set_columns(self.old_columns + self.new_columns)
        return 0

    cdef int retract(self, SchemaSize schema_size, bint keeps_columns) except -1:
        """Take back the committed names past that size, since no example used them."""
        self.schema.width, self.schema.has_other_names = (
            schema_size.n_features, schema_size.has_other_names
        )
        if self.schema.kind == NAMED:
            self.schema.vocabulary.truncate(schema_size.n_features)
            self.schema.fields.truncate(schema_size.n_fields)
        if self.new_columns is not None:
            self.schema.set_columns(self.schema.columns if keeps_columns else self.old_columns)
        return 0

    cdef bint accept_array(self, Py_ssize_t width) except -1:
        """Returns whether the array has columns that the model has not seen."""
        if width == self.schema.array_width:  # which a learner may have widened since `begin`
            return self.schema.width > self.known.n_features
        self.schema.accept_array(width)
        if self.schema.n_buckets:
            return False
        if self.schema.array_width < 0:
            self.widest = max(self.widest, width)
        return self.widest > self.known.n_features

    cdef int index_of(self, name) except -2:
        cdef int index = self.schema.vocabulary.index_of(name)
        if self.knows(index):
            return index
        index = self.new.index_of(name) if self.n_new_names else UNKNOWN
        return index + self.known.n_features if index >= 0 else UNKNOWN

    cdef bint has_field(self, Name field) noexcept:
        """Whether it has had categories."""
        if self.schema.fields.count and self.schema.fields.find(field) >= 0:
            return True
        return self.n_new_fields and self.new_fields.find(field) >= 0

    cdef int timestamp_of(self, Name field) except -2:
        """The feature of a date's place in time, or UNKNOWN."""
        if not self.schema.reads_events:
            return UNKNOWN
        cdef bytes name = field.data[:field.size] + TIMESTAMP_SUFFIX
        return self.find(name_in(name))

    # These four take a name that `find` has not found, and return its index.

    cdef int add_name(self, Name name) except -1:
        cdef int index = self.known.n_features + self.n_new_names
        if self.schema.limits.skips_new_names and index >= self.schema.limits.max_features:
            self.n_skipped += 1
            return SKIPPED_NAME
        if self.new is None:
            self.new, self.new_fields = Vocabulary(), Vocabulary()
            self.new.seed = self.schema.vocabulary.seed  # so that a name is hashed only once
        self.n_new_names = self.new.add(name) + 1
        return index

    cdef int add_number(self, Name name) except -1:
        self.check_type(name, "a number")
        if self.schema.columns and self.new_columns is None:
            if decode_name(name) in self.schema.column_set:
                self.new_columns = ()  # an empty column has a number, so arrays may now be read
        return self.add_name(name)

    cdef int add_category(self, Name name, Name field) except -1:
        if self.has_field(field):
            return self.add_name(name)
        value = decode_name(name)[len(str(decode_name(field))) + 1:]
        self.check_type(field, f"the string {value!r:.60}")
        cdef int index = self.add_name(name)
        if index != SKIPPED_NAME:
            self.n_new_fields = self.new_fields.add(field) + 1
        return index

    cdef int add_date(self, Name name, Name field) except -1:
        self.check_type(field, "a date")
        return self.add_name(name)

    cdef int number_index(self, name) except -1:
        encoded = encode_name(name)
        cdef int index = self.find(name_in(encoded))
        return index if index >= 0 else self.add_number(name_in(encoded))

    cdef int check_type(self, Name field, str now) except -1:
        """Refuse a field that is known at all, since it is not known as what it is now."""
        if self.has_field(field):
            was = "a string"
        elif self.find(field) >= 0:
            was = "a number"
        elif self.timestamp_of(field) >= 0:
            was = "a date"
        else:
            return 0
        raise InputTypeError(f"feature {decode_name(field)!r:.200} was {was}, and is now {now}")
