cimport cython

from winnowkit._core.runtime.memory cimport Buffer


cdef struct TokenSpan:
    Py_ssize_t start, stop


@cython.final
cdef class Tokens:
    cdef str text
    cdef Buffer spans  # of `text`: one for each token

    cdef Py_ssize_t split(self, str folded, int longest_ngram, bint has_symbols) except -1
    cdef Py_ssize_t split_characters(self, str folded, int shortest, int longest) except -1
    cdef Py_ssize_t _add_pairs(self, Py_ssize_t n_words) except -1
    cdef Py_ssize_t _add_ngrams(self, Py_ssize_t n_words, Py_ssize_t count, int longest) except -1


cdef str fold(str text)
cdef Py_ssize_t normalized_length(str text, Py_ssize_t most) except -1
