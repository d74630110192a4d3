"""The changes to a schema that examples would make, kept apart until they are learned."""

cdef Py_ssize_t MOST_NAMES_TO_CLEAR = 4096  # past it, the table is let go, so its memory is too


cdef object _changed_type(name, str was, str now):
    return InputTypeError(f"feature {name!r:.200} was {was}, and is now {now}")


@cython.final
cdef class PendingFeatures:
    def __cinit__(self, Schema schema):
        self.schema = schema

    cdef int begin(self) except -1:
        """Forget all new names, and take the schema as it stands to be what is known."""
        if self.has_changes():
            if self.n_new_names > MOST_NAMES_TO_CLEAR:
                self.new = None
            elif self.new is not None:
                self.new.truncate(0, 0)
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
        return self.new.n_bytes if self.n_new_names else 0

    cdef dict by_name(self, dict by_index):
        if not self.schema.keeps_names():
            return by_index
        known, n_known = self.schema.vocabulary.names, self.known.n_features
        return {
            known[index] if index < n_known else self.new.names[index - n_known]: value
            for index, value in by_index.items()
        }

    cdef int forget_since(self, SchemaSize schema_size) except -1:
        self.widest, self.n_skipped = (
            min(self.widest, schema_size.n_features), schema_size.n_skipped
        )
        self.has_other_names &= schema_size.has_other_names
        if self.n_new_names or self.n_new_fields:
            # A size from before the schema had a kind counts no features.
            self.n_new_names = max(schema_size.n_features - self.known.n_features, 0)
            self.n_new_fields = max(schema_size.n_fields - self.known.n_fields, 0)
            self.new.truncate(self.n_new_names, self.n_new_fields)
        return 0

    cdef int commit(self) except -1:
        """Add the new names to the schema."""
        self.is_committed = True
        self.schema.width = self.schema_size().n_features
        self.schema.has_other_names |= self.has_other_names
        if self.new is not None:
            self.schema.vocabulary.extend(self.new.names, self.new.fields)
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
            self.schema.vocabulary.truncate(schema_size.n_features, schema_size.n_fields)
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

    cdef int find(self, name) except -3:
        """Like `Vocabulary.find`, among the known names and the new."""
        cdef int index = self.schema.vocabulary.find(name)
        if self.knows(index) or index == CATEGORY_FIELD:
            return index
        return UNKNOWN if self.new is None else self.renumbered(self.new.find(name))

    cdef int number_index(self, name) except -1:
        if self.schema.n_buckets:
            return stable_hash(name) & (self.schema.n_buckets - 1)
        cdef int index = self.find(name)
        if index == CATEGORY_FIELD:
            raise _changed_type(name, "a string", "a number")
        if index != UNKNOWN:
            return index
        index = self.known.n_features + self.n_new_names
        if self.schema.limits.skips_new_names and index >= self.schema.limits.max_features:
            self.n_skipped += 1
            return SKIPPED_NAME
        check_can_be_saved(name)
        self._add((name,), ())
        return index

    cdef int category_index(self, field, str value) except -1:
        cdef int field_index = self.find(field)
        if field_index >= 0:
            raise _changed_type(field, "a number", f"the string {value!r:.60}")
        cdef int index = self.number_index(f"{field}={value}")
        if field_index == UNKNOWN and index != SKIPPED_NAME and not self.schema.n_buckets:
            self._add((), (field,))
        return index

    cdef int _add(self, names, fields) except -1:
        if self.new is None:
            self.new = Vocabulary()
        self.new.extend(names, fields)
        self.n_new_names, self.n_new_fields = len(self.new.names), self.new.n_fields
        return 0
