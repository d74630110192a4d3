"""Words, and a hash of names that is the same in every process and release."""

import unicodedata

cimport cython
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport uint64_t
from libc.string cimport memmove


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)


cdef enum:  # the classes of character
    GAP
    LETTER  # or digit
    MARK  # belongs to the character before it
    UNSPACED  # a letter of a script that puts no spaces between words


cdef inline bint _is_unspaced(unsigned int code) noexcept:
    return (
        0x0E00 <= code <= 0x0FFF  # Thai, Lao, Tibetan
        or 0x1000 <= code <= 0x109F  # Myanmar
        or 0x1780 <= code <= 0x17FF  # Khmer
        or 0x3005 <= code <= 0x30FF  # kana
        or 0x3400 <= code <= 0x9FFF  # Han, here and below
        or 0xF900 <= code <= 0xFAFF
        or 0x20000 <= code <= 0x3FFFF
    )


cdef inline bint _is_ascii_letter(unsigned int code) noexcept:
    return ((code | 32) - 97 < 26) | (code - 48 < 10)


cdef int _classify(Py_UCS4 character) except -1:
    if <unsigned int>character < 128:
        return LETTER if _is_ascii_letter(character) else GAP
    if character.isalnum():
        return UNSPACED if _is_unspaced(character) else LETTER
    return MARK if unicodedata.category(character)[0] == "M" else GAP


@cython.final
cdef class Tokens:
    """Case-folded words, and runs of them, as spans of one string: making each a string is slow.

    Where a script has no spaces, each character is a word, and so is each adjacent pair.
    """

    def __cinit__(self):
        self.spans = Buffer()

    cdef Py_ssize_t split(self, str text, int longest_ngram) except -1:
        """Returns the number of tokens."""
        cdef bint is_ascii = PyUnicode_IS_ASCII(text)
        self.text = text.lower() if is_ascii else _folded(text)
        cdef Py_ssize_t n_words, count
        if is_ascii:
            count = n_words = _find_ascii_words(self.text, self.spans)
        else:
            n_words = _find_words(self.text, self.spans)
            count = self._add_pairs(n_words)
        return self._add_ngrams(n_words, count, longest_ngram) if longest_ngram > 1 else count

    cdef Py_ssize_t _add_pairs(self, Py_ssize_t n_words) except -1:
        cdef Span* spans = <Span*>self.spans.reserve(2 * n_words * sizeof(Span))
        cdef Py_ssize_t k, count = n_words
        for k in range(1, n_words):
            if spans[k - 1].stop == spans[k].start and _is_unspaced(self.text[spans[k].start]):
                spans[count] = Span(spans[k - 1].start, spans[k].stop)
                count += _is_unspaced(self.text[spans[k - 1].start])
        return count

    cdef Py_ssize_t _add_ngrams(self, Py_ssize_t n_words, Py_ssize_t count, int longest) except -1:
        """With single spaces between the words, a run of them is a span too."""
        longest = min(longest, n_words)
        cdef Span* spans = <Span*>self.spans.reserve((count + longest * n_words) * sizeof(Span))
        cdef Py_ssize_t k, n, start = 0
        self.text = " ".join([self.text[spans[k].start:spans[k].stop] for k in range(count)])
        for k in range(count):
            spans[k] = Span(start, start + spans[k].stop - spans[k].start)
            start = spans[k].stop + 1
        cdef Py_ssize_t n_ngrams = (longest - 1) * n_words - longest * (longest - 1) // 2
        cdef Span* ngram = spans + n_words
        memmove(ngram + n_ngrams, ngram, (count - n_words) * sizeof(Span))  # the pairs come last
        for n in range(2, longest + 1):
            for k in range(n_words - n + 1):
                ngram[0] = Span(spans[k].start, spans[k + n - 1].stop)
                ngram += 1
        return count + n_ngrams


cdef Py_ssize_t _find_ascii_words(str text, Buffer spans) except -1:
    """Without branches, which would be mispredicted at both ends of each word."""
    cdef const unsigned char* characters = <const unsigned char*>PyUnicode_DATA(text)
    cdef Py_ssize_t i, n_edges = 0
    cdef int is_letter, was_letter = False
    cdef Py_ssize_t* edges = spans.sizes(len(text) + 2)
    for i in range(len(text) + 1):  # the terminating zero ends the last word
        edges[n_edges], is_letter = i, _is_ascii_letter(characters[i])
        n_edges, was_letter = n_edges + (is_letter ^ was_letter), is_letter
    return n_edges // 2


cdef Py_ssize_t _find_words(str text, Buffer spans) except -1:
    cdef void* data = PyUnicode_DATA(text)
    cdef int found, inside = GAP, kind = PyUnicode_KIND(text)
    cdef Py_ssize_t i, start = 0, count = 0, length = len(text)
    for i in range(length + 1):
        found = _classify(PyUnicode_READ(kind, data, i)) if i < length else GAP
        if found == MARK or (found == inside and found != UNSPACED):
            continue
        if inside != GAP:
            (<Span*>spans.reserve((count + 1) * sizeof(Span)))[count] = Span(start, i)
            count += 1
        start, inside = i, found
    return count


cdef str _folded(str text):
    """One spelling for full-width forms, ligatures, and accents however they were typed."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


cdef uint32_t stable_hash(name) except? 0:
    """64-bit FNV-1a over the code points, then a multiplication to spread it."""
    cdef uint64_t state = 0xCBF29CE484222325ULL
    cdef Py_UCS4 character
    for character in <str>(name if type(name) is str else str(name)):
        state = (state ^ <uint64_t>character) * 0x100000001B3ULL
    return ((state ^ (state >> 32)) * 0x9E3779B97F4A7C15ULL) >> 32
