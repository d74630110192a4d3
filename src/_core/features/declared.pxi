"""The fields that `Features` lists, in a table that a reader searches by their paths."""

cdef dict ROLES = {
    "text": TEXT, "categories": CATEGORIES, "dates": DATES, "numbers": NUMBERS, "ignore": IGNORED,
}


@cython.final
cdef class DeclaredFields:
    """It never changes. What `features` says of a column overrides the column's type."""

    def __cinit__(self, features, tuple categorical_columns, tuple date_columns):
        self.paths, self.declarations, self.crosses = Vocabulary(), Buffer(), Buffer()
        self.roles = dict.fromkeys(map(str, categorical_columns), CATEGORIES)
        self.roles |= dict.fromkeys(map(str, date_columns), DATES)
        given = {
            str(field): role
            for name, role in ROLES.items() for field in getattr(features, name, ())
        }
        self.roles |= given
        crossed = [str(field) for pair in getattr(features, "crosses", ()) for field in pair]
        self.crossed = frozenset(crossed)
        self.needed = frozenset([*crossed, *[path for path in given if given[path] != IGNORED]])
        self.needs_names = bool(crossed or set(self.roles.values()) - {NUMBERS})
        cdef Declaration* declarations = <Declaration*>self.declarations.reserve(
            (len(self.roles) + len(crossed)) * sizeof(Declaration)
        )
        for path in [*self.roles, *crossed]:
            declarations[self._number(path)] = Declaration(self.roles.get(path, ANYTHING), False)
        cdef int* crosses = self.crosses.ints(len(crossed))
        for place, path in enumerate(crossed):
            crosses[place] = self._number(path)
            declarations[crosses[place]].is_crossed = True
        self.n_crosses = len(crossed) // 2

    cdef int _number(self, field) except -1:
        cdef bytes path = encode_name(field)
        cdef int number = self.paths.find(name_in(path))
        self.filter |= filter_bit(name_in(path))
        return number if number >= 0 else self.paths.add(name_in(path))


@lru_cache(64)
def _declared(features, tuple categorical_columns, tuple date_columns):
    """Many small models may have the same."""
    return DeclaredFields(features, categorical_columns, date_columns)
