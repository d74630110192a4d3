"""Words, and a hash of names that is the same in every process and release."""

import unicodedata

from cpython.unicode cimport (
    PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ, PyUnicode_Substring,
)
from libc.stdint cimport uint64_t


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


cdef inline int _classify(Py_UCS4 character) except -1:
    cdef unsigned int code = character
    if code < 128:
        return LETTER * (((code | 32) - 97 < 26) | (code - 48 < 10))
    return _classify_beyond_ascii(character)


cdef int _classify_beyond_ascii(Py_UCS4 character) except -1:
    if character.isalnum():
        return UNSPACED if _is_unspaced(character) else LETTER
    return MARK if unicodedata.category(character)[0] == "M" else GAP


cpdef list tokenize(str text, int longest_ngram):
    """Case-folded words, and runs of up to `longest_ngram` of them.

    Where a script has no spaces, each character is a word, and so is each adjacent pair.
    """
    text = text.lower() if PyUnicode_IS_ASCII(text) else _folded(text)
    cdef void* data = PyUnicode_DATA(text)
    cdef int kind = PyUnicode_KIND(text)
    cdef Py_ssize_t i, start = 0, length = len(text), pair_start = -1
    cdef int found, inside = GAP
    cdef list words = [], pairs = []
    for i in range(length + 1):
        found = _classify(PyUnicode_READ(kind, data, i)) if i < length else GAP
        if found == MARK or (found == inside and found != UNSPACED):
            continue
        if inside != GAP:
            words.append(PyUnicode_Substring(text, start, i))
        if inside == UNSPACED and pair_start >= 0:
            pairs.append(PyUnicode_Substring(text, pair_start, i))
        pair_start = start if inside == UNSPACED else -1
        start, inside = i, found

    cdef Py_ssize_t n, n_words = len(words)
    for n in range(2, min(longest_ngram, n_words) + 1):
        words.extend([" ".join(words[i:i + n]) for i in range(n_words - n + 1)])
    return words + pairs if pairs else words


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
