"""Splits text into words, by the tables of Unicode 14.0 whatever Python's own version is.

Unicode promises never to change how an assigned character is normalised or case-folded. So as
long as later characters are kept from them, Python's functions give the same in every release.
"""

from collections import Counter
from unicodedata import combining, normalize

cimport cython
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.string cimport memmove, memset


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)

cdef extern from "features/unicode.h":
    enum: N_UNICODE_RUNS
    const unsigned int* UNICODE_RUNS

cdef enum:  # the classes of character
    UNASSIGNED
    GAP
    LETTER  # or digit
    MARK  # belongs to the character before it
    UNSPACED  # a letter of a script that puts no spaces between words
    EMOJI

cdef enum:
    MOST_MARKS = 64  # in a row, that Python sorts: it takes quadratic time
    MOST_EXPANSION = 18  # of one character, when it is normalised
    PIECE_LENGTH = 1 << 14

cdef unsigned char[0x110000] classes
cdef bint has_classes = False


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


cdef void _tabulate_classes() noexcept:
    """Fill `classes` on first use, for a quick import. Threads that race write the same bytes."""
    global has_classes
    cdef unsigned int k, start
    for k in range(N_UNICODE_RUNS - 1):
        start = UNICODE_RUNS[k] >> 2
        if UNICODE_RUNS[k] & 3 != UNASSIGNED:
            memset(classes + start, UNICODE_RUNS[k] & 3, (UNICODE_RUNS[k + 1] >> 2) - start)
    has_classes = True


cdef inline bint _is_emoji(unsigned int code) noexcept:
    """Whole blocks of pictographs, so that those of later versions count too. Not skin tones."""
    return (
        0x2300 <= code <= 0x23FF or 0x2600 <= code <= 0x27BF or 0x2B00 <= code <= 0x2BFF
        or 0x1F000 <= code <= 0x1F0FF or 0x1F170 <= code <= 0x1F3FA or 0x1F400 <= code <= 0x1FAFF
    )


cdef inline bint _is_half_of_flag(unsigned int code) noexcept:
    return 0x1F1E6 <= code <= 0x1F1FF


cdef inline int _classify(unsigned int code, bint has_symbols) noexcept:
    if classes[code] <= GAP:
        return EMOJI if has_symbols and _is_emoji(code) else GAP
    return UNSPACED if classes[code] == LETTER and _is_unspaced(code) else classes[code]


cdef inline bint _may_combine(unsigned int code) noexcept:
    """Whether it is a mark, or one of two half-width kana that normalising makes marks."""
    return classes[code] == MARK or code == 0xFF9E or code == 0xFF9F


cdef str fold(str text):
    """Case-fold and normalise (NFKC), which unifies full-width forms, ligatures and accents."""
    if PyUnicode_IS_ASCII(text):
        return text.lower()
    cdef Py_ssize_t i, done = 0
    cdef Py_UCS4 character
    cdef list pieces = []
    if not has_classes:
        _tabulate_classes()
    for i, character in enumerate(text):
        if classes[character] == UNASSIGNED:
            pieces += _fold_assigned(text[done:i]), text[i:i + 1]
            done = i + 1
    return "".join([*pieces, _fold_assigned(text[done:])]) if pieces else _fold_assigned(text)


cdef str _fold_assigned(str text):
    return text and normalize("NFKC", normalize("NFKC", _with_marks_in_order(text)).casefold())


cdef Py_ssize_t normalized_length(str text, Py_ssize_t most) except -1:
    """The length after NFKC. It is counted only if it might pass `most`, and until it does."""
    cdef Py_ssize_t start = 0, length = 0
    if PyUnicode_IS_ASCII(text) or not most // MOST_EXPANSION < len(text) <= most:
        return len(text)
    while start < len(text) and length <= most:
        for character, count in Counter(text[start:start + PIECE_LENGTH]).items():
            length += count * len(normalize("NFKC", character))
        start += PIECE_LENGTH
    return length


cdef str _with_marks_in_order(str text):
    """Put long runs of marks in canonical order."""
    cdef void* data = PyUnicode_DATA(text)
    cdef int kind = PyUnicode_KIND(text)
    cdef Py_ssize_t i, done = 0, n_marks = 0
    cdef unsigned int code
    cdef list pieces = []
    for i in range(len(text) + 1):  # the terminating zero ends the last run
        code = PyUnicode_READ(kind, data, i)
        if _may_combine(code):
            n_marks += 1
            continue
        if n_marks > MOST_MARKS:
            pieces += text[done:i - n_marks], _in_canonical_order(text[i - n_marks:i])
            done = i
        n_marks = 0
    return "".join([*pieces, text[done:]]) if pieces else text


cdef str _in_canonical_order(str marks):
    """Decompose the marks, and sort them by combining class between those that have none."""
    cdef list ordered = [], run = []
    decomposed = marks.translate({ord(mark): normalize("NFKD", mark) for mark in set(marks)})
    for mark in decomposed:
        if combining(mark):
            run.append(mark)
        else:
            ordered += *sorted(run, key=combining), mark
            run.clear()
    return "".join(ordered + sorted(run, key=combining))


@cython.final
cdef class Tokens:
    """Case-folded words and n-grams, as spans of one string: making each a string is slow.

    Where a script has no spaces, each character is a word, and so is each adjacent pair.
    """

    def __cinit__(self):
        self.spans = Buffer()

    cdef Py_ssize_t split(self, str folded, int longest_ngram, bint has_symbols) except -1:
        """Find the tokens, and return their number. Symbols are emoji, and the signs of "c++"."""
        cdef bint is_ascii = PyUnicode_IS_ASCII(folded)
        cdef Py_ssize_t count, n_words
        self.text = folded
        if is_ascii:
            n_words = _find_ascii_words(folded, self.spans)
        else:
            n_words = _find_words(folded, self.spans, has_symbols)
        if has_symbols:
            _take_signs(folded, <TokenSpan*>self.spans.data, n_words)
        count = n_words if is_ascii else self._add_pairs(n_words)
        return self._add_ngrams(n_words, count, longest_ngram) if longest_ngram > 1 else count

    cdef Py_ssize_t split_characters(self, str folded, int shortest, int longest) except -1:
        """Find the runs of characters, with one space between words, and one at either end."""
        words = folded.split()
        self.text = f" {' '.join(words)} " if words else ""
        cdef Py_ssize_t n, start, count = 0, length = len(self.text)
        cdef TokenSpan* spans = <TokenSpan*>self.spans.reserve(
            (longest - shortest + 1) * length * sizeof(TokenSpan)
        )
        for n in range(shortest, longest + 1):
            for start in range(length - n + 1):
                spans[count] = TokenSpan(start, start + n)
                count += 1
        return count

    cdef Py_ssize_t _add_pairs(self, Py_ssize_t n_words) except -1:
        cdef TokenSpan* spans = <TokenSpan*>self.spans.reserve(2 * n_words * sizeof(TokenSpan))
        cdef Py_ssize_t k, count = n_words
        for k in range(1, n_words):
            if spans[k - 1].stop == spans[k].start and _is_unspaced(self.text[spans[k].start]):
                spans[count] = TokenSpan(spans[k - 1].start, spans[k].stop)
                count += _is_unspaced(self.text[spans[k - 1].start])
        return count

    cdef Py_ssize_t _add_ngrams(self, Py_ssize_t n_words, Py_ssize_t count, int longest) except -1:
        """Join the words with single spaces, so that each n-gram is a span too, and add those."""
        longest = min(longest, n_words)
        cdef TokenSpan* spans = <TokenSpan*>self.spans.reserve(
            (count + longest * n_words) * sizeof(TokenSpan)
        )
        cdef Py_ssize_t k, n, start = 0
        self.text = " ".join([self.text[spans[k].start:spans[k].stop] for k in range(count)])
        for k in range(count):
            spans[k] = TokenSpan(start, start + spans[k].stop - spans[k].start)
            start = spans[k].stop + 1
        cdef Py_ssize_t n_ngrams = (longest - 1) * n_words - longest * (longest - 1) // 2
        cdef TokenSpan* ngram = spans + n_words
        # The pairs come last.
        memmove(ngram + n_ngrams, ngram, (count - n_words) * sizeof(TokenSpan))
        for n in range(2, longest + 1):
            for k in range(n_words - n + 1):
                ngram[0] = TokenSpan(spans[k].start, spans[k + n - 1].stop)
                ngram += 1
        return count + n_ngrams


cdef Py_ssize_t _find_ascii_words(str text, Buffer spans) except -1:
    """Find the words without branches, which would be mispredicted at both ends of each."""
    cdef const unsigned char* characters = <const unsigned char*>PyUnicode_DATA(text)
    cdef Py_ssize_t i, n_edges = 0
    cdef int is_letter, was_letter = False
    cdef Py_ssize_t* edges = spans.sizes(len(text) + 2)
    for i in range(len(text) + 1):  # the terminating zero ends the last word
        edges[n_edges], is_letter = i, _is_ascii_letter(characters[i])
        n_edges, was_letter = n_edges + (is_letter ^ was_letter), is_letter
    return n_edges // 2


cdef Py_ssize_t _find_words(str text, Buffer spans, bint has_symbols) except -1:
    cdef void* data = PyUnicode_DATA(text)
    cdef int found, inside = GAP, kind = PyUnicode_KIND(text)
    cdef Py_ssize_t i, start = 0, count = 0
    cdef unsigned int code
    for i in range(len(text) + 1):  # the terminating zero ends the last word
        code = PyUnicode_READ(kind, data, i)
        found = _classify(code, has_symbols)
        if inside == EMOJI:
            if _is_half_of_flag(code) and i == start + 1 and _is_half_of_flag(text[start]):
                continue
            found = GAP if found == MARK else found  # such as the one that asks for colour
        elif found == MARK or (found == inside and found != UNSPACED):
            continue
        if inside != GAP:
            (<TokenSpan*>spans.reserve((count + 1) * sizeof(TokenSpan)))[count] = TokenSpan(
                start, i
            )
            count += 1
        start, inside = i, found
    return count


cdef void _take_signs(str text, TokenSpan* words, Py_ssize_t count) noexcept:
    """After a to z, "++" is part of the word. So is "+" or "#", unless a to z or 0 to 9 follows."""
    cdef Py_ssize_t k, stop
    cdef Py_UCS4 sign
    for k in range(count):
        stop = words[k].stop
        sign = _character(text, stop)
        if sign in "+#" and "a" <= _character(text, stop - 1) <= "z":
            if sign == "+" == _character(text, stop + 1):
                words[k].stop += 2
            elif not _is_ascii_letter(_character(text, stop + 1)):
                words[k].stop += 1


cdef inline Py_UCS4 _character(str text, Py_ssize_t i) noexcept:
    """At the text's length, it is the terminating zero."""
    return PyUnicode_READ(PyUnicode_KIND(text), PyUnicode_DATA(text), i)
