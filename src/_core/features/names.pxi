"""Names as bytes, so that they can be built and kept with no Python object for each."""


cdef bytes encode_name(name):
    """Of a `str` or an `int`."""
    if type(name) is str:
        return (<str>name).encode("utf-8", "surrogatepass")
    check_can_be_saved(name)
    return b"\xff%d" % name


cdef object decode_name(Name name):
    if name.size and <unsigned char>name.data[0] == INTEGER_MARK:
        return int(name.data[1:name.size])
    return PyUnicode_DecodeUTF8(name.data, name.size, "surrogatepass")


cdef object _too_long():
    return LimitError("names may take at most 4 GiB in all")


cdef inline char* _write_utf8(char* target, unsigned int code) noexcept nogil:
    """Return the end of what was written."""
    cdef int k, n_more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    target[0] = (0xFF80 >> n_more) | (code >> 6 * n_more) if n_more else code
    for k in range(1, n_more + 1):
        target[k] = 0x80 | ((code >> 6 * (n_more - k)) & 0x3F)
    return target + 1 + n_more


@cython.final
@cython.no_gc
cdef class NameBuffer:
    """Names, end to end."""

    def __cinit__(self):
        self.buffer = Buffer()
        self._grow(0)

    cdef int _grow(self, Py_ssize_t capacity) except -1 nogil:
        if capacity > UINT32_MAX:
            with gil:
                raise _too_long()
        self.data = <char*>self.buffer.reserve(WORD + capacity) + WORD
        self.capacity = min(self.buffer.capacity - WORD - 1, <Py_ssize_t>UINT32_MAX)
        return 0

    cdef int add_characters(self, str text, Py_ssize_t start, Py_ssize_t stop) except -1:
        cdef void* data = PyUnicode_DATA(text)
        cdef int kind = PyUnicode_KIND(text)
        cdef char* first = self.room(4 * (stop - start))
        cdef char* target = first
        cdef Py_ssize_t i
        for i in range(start, stop):
            target = _write_utf8(target, PyUnicode_READ(kind, data, i))
        self.size += target - first
        return 0

    cdef int add_integer(self, number) except -1:
        cdef int overflow = False
        cdef long long value = PyLong_AsLongLongAndOverflow(number, &overflow)
        cdef char digits[20]
        cdef char* end = &digits[0] + 20
        if value < 0:  # as it is after an overflow
            check_can_be_saved(number)
            encoded = b"%d" % number
            return self.add_bytes(encoded, len(encoded))
        cdef Py_ssize_t count = _write_digits(end, value)
        return self.add_bytes(end - count, count)


cdef inline Py_ssize_t _write_digits(char* end, uint64_t value) noexcept nogil:
    """Write backwards from `end`, and return how many digits."""
    cdef Py_ssize_t count = 0
    while value or count == 0:
        count += 1
        end[-count], value = c'0' + value % 10, value // 10
    return count
