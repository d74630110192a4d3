"""The svmlight parser: lines of ``label[,label...] [qid:n] index:value ... [# comment]``.

The text that it is given ends in a line feed, which stops every loop, so none checks a length.
"""

cdef extern from "Python.h" nogil:
    void* PyMem_RawRealloc(void* allocation, size_t size)


cdef struct ParsedLine:
    int64_t line, query_id, has_query_id, labels_end, values_end


@cython.final
cdef class _GrowingArray:
    """Memory that grows in place where the system allows, and becomes an array without a copy."""

    cdef void* data
    cdef Py_ssize_t capacity, expected

    def __dealloc__(self):
        PyMem_RawFree(self.data)

    cdef void* reserve(self, Py_ssize_t n_bytes) except NULL nogil:
        if n_bytes < self.capacity:
            return self.data
        return self._resize(max(n_bytes + n_bytes // 2, self.expected))

    cdef void* _resize(self, Py_ssize_t n_bytes) except NULL nogil:
        cdef void* data = PyMem_RawRealloc(self.data, n_bytes + 1)
        if data == NULL:
            with gil:
                raise MemoryError(f"could not allocate {n_bytes:,} bytes")
        self.data, self.capacity = data, n_bytes + 1
        return data

    cdef cnp.ndarray as_array(self, cnp.npy_intp count, int dtype, Py_ssize_t itemsize):
        # Blocks of one size are recycled by the allocator; trimmed ones would be mapped afresh.
        if self.capacity == 0 or self.capacity > 8 * count * itemsize:
            self._resize(count * itemsize)
        array = cnp.PyArray_SimpleNewFromData(1, &count, dtype, self.data)
        cnp.set_array_base(array, self)
        return array


cdef inline bint _is_blank(char character) noexcept nogil:
    return character == c' ' or character == c'\t'


cdef inline bint _ends_line(char character) noexcept nogil:
    return character == c'\n' or character == c'\r'


cdef inline bint _ends_row(char character) noexcept nogil:
    return _ends_line(character) or character == c'#'


cdef inline bint _ends_word(char character) noexcept nogil:
    return _is_blank(character) or _ends_row(character)


cdef inline const char* _skip_blanks(const char* text) noexcept nogil:
    while _is_blank(text[0]):
        text += 1
    return text


cdef inline bint _word_has_colon(const char* text) noexcept nogil:
    while text[0] != c':' and not _ends_word(text[0]):
        text += 1
    return text[0] == c':'


cdef int _refuse(const char* word, str problem) except -1 nogil:
    cdef Py_ssize_t size = 0
    while size < 60 and not _ends_word(word[size]):
        size += 1
    with gil:
        raise ValueError(f"{word[:size].decode('utf-8', 'replace')!r} {problem}")


@cython.final
cdef class SvmlightParser:
    """Gathers rows until they are taken. It belongs to one thread, and parses without the GIL."""

    cdef readonly int64_t line
    cdef readonly Py_ssize_t n_rows
    cdef public Py_ssize_t width
    cdef Py_ssize_t n_values, n_labels, most_rows, most_values
    cdef uint64_t first_index, most_columns
    cdef _GrowingArray rows, labels, indices, values
    cdef str out_of_range
    cdef const char* stop

    def __init__(self, int first_index, n_features, Py_ssize_t most_rows, Py_ssize_t most_values):
        self.first_index, self.most_rows, self.most_values = first_index, most_rows, most_values
        self.most_columns = INT32_MAX if n_features is None else min(n_features, INT32_MAX)
        self.width, self.line = n_features or 0, 1
        last_index = first_index + <object>self.most_columns - 1
        self.out_of_range = f"has an index outside the range from {first_index} to {last_index}"
        self._start_batch()

    cdef int _start_batch(self) except -1:
        self.rows, self.labels = _GrowingArray(), _GrowingArray()
        self.indices, self.values = _GrowingArray(), _GrowingArray()
        if self.most_values < INT32_MAX:
            self.indices.expected = 2 * self.most_values * sizeof(int32_t)
            self.values.expected = 2 * self.most_values * sizeof(double)
        self.n_rows = self.n_labels = self.n_values = 0
        return 0

    cpdef bint is_full(self) noexcept nogil:
        return self.n_rows >= self.most_rows or self.n_values >= self.most_values

    def parse(self, const unsigned char[::1] text):
        """Read whole lines until the batch is full, and return the number of bytes used.

        After a ValueError, `line` is the line at fault.
        """
        cdef Py_ssize_t size = text.shape[0]
        if size == 0 or text[size - 1] != c'\n':
            raise ValueError("the text must end in a line feed")
        cdef const char* start = <const char*>&text[0]
        cdef const char* position = start
        self.stop = start + size
        with nogil:
            # An entry takes four characters or more.
            self.indices.reserve((self.n_values + size // 4) * sizeof(int32_t))
            self.values.reserve((self.n_values + size // 4) * sizeof(double))
            while position < self.stop and not self.is_full():
                position = self._read_line(position)
        return position - start

    def take(self):
        """Return the rows so far: (a table of `ParsedLine` fields, labels, indices, values)."""
        cdef Py_ssize_t n_fields = sizeof(ParsedLine) // sizeof(int64_t)
        try:
            return (
                self.rows.as_array(self.n_rows * n_fields, cnp.NPY_INT64, 8).reshape(-1, n_fields),
                self.labels.as_array(self.n_labels, cnp.NPY_FLOAT64, 8),
                self.indices.as_array(self.n_values, cnp.NPY_INT32, 4),
                self.values.as_array(self.n_values, cnp.NPY_FLOAT64, 8),
            )
        finally:
            self._start_batch()

    cdef const char* _read_line(self, const char* text) except NULL nogil:
        cdef ParsedLine parsed = ParsedLine(self.line, 0, False, 0, 0)
        text = _skip_blanks(text)
        if not _ends_row(text[0]):
            if not _word_has_colon(text):
                text = _skip_blanks(self._read_labels(text))
            if text[0] == c'q' and text[1] == c'i' and text[2] == c'd' and text[3] == c':':
                text = _skip_blanks(_read_query_id(text, &parsed))
            text = self._read_entries(text)
            parsed.labels_end, parsed.values_end = self.n_labels, self.n_values
            self.rows.reserve((self.n_rows + 1) * sizeof(ParsedLine))
            (<ParsedLine*>self.rows.data)[self.n_rows] = parsed
            self.n_rows += 1
        while not _ends_line(text[0]):
            text += 1
        self.line += 1
        return text + (2 if text[0] == c'\r' and text[1] == c'\n' else 1)

    cdef const char* _read_labels(self, const char* word) except NULL nogil:
        cdef const char* text = word
        cdef const char* end
        cdef double* labels
        while True:
            labels = <double*>self.labels.reserve((self.n_labels + 1) * sizeof(double))
            end = read_decimal(text, self.stop, c'.', labels + self.n_labels)
            if end == text or not (end[0] == c',' or _ends_word(end[0])):
                _refuse(word, "is not a label: labels are numbers")
            if not isfinite(labels[self.n_labels]):
                _refuse(word, "is too large a label")
            self.n_labels += 1
            if end[0] != c',':
                return end
            text = end + 1

    cdef const char* _read_entries(self, const char* word) except NULL nogil:
        cdef int32_t* indices = <int32_t*>self.indices.data
        cdef double* values = <double*>self.values.data
        cdef Py_ssize_t count = self.n_values
        cdef uint64_t column, width = 0
        cdef const char* stop = self.stop
        cdef const char* colon
        cdef const char* end
        cdef double value = 0
        while not _ends_row(word[0]):
            column = 0
            colon = read_many_digits(word, stop, &column)
            if colon[0] != c':' or colon == word:
                _refuse(word, "is not of the form index:value")
            column -= self.first_index
            if column >= self.most_columns or colon - word > MOST_DIGITS:
                _refuse(word, self.out_of_range)
            if column < width:
                _refuse(word, "is out of order: the indices of a line must increase")
            end = read_decimal(colon + 1, stop, c'.', &value)
            if end == colon + 1 or not _ends_word(end[0]) or not isfinite(value):
                _refuse(word, "has a value that is not a finite number")
            indices[count], values[count] = <int32_t>column, value
            count, width = count + 1, column + 1
            word = _skip_blanks(end)
        self.n_values, self.width = count, max(self.width, <Py_ssize_t>width)
        return word


cdef const char* _read_query_id(const char* word, ParsedLine* parsed) except NULL nogil:
    cdef bint negative = word[4] == c'-'
    cdef const char* first = word + 4 + (negative or word[4] == c'+')
    cdef uint64_t size = 0
    cdef const char* end = read_digits(first, &size)
    cdef bint fits = end - first <= MOST_DIGITS and size <= <uint64_t>INT64_MAX + negative
    if end == first or not fits or not _ends_word(end[0]):
        _refuse(word, "is not a query id: it must be an integer of 64 bits")
    parsed.query_id, parsed.has_query_id = <int64_t>(-size if negative else size), True
    return end
