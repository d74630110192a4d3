from libc.stdint cimport uint32_t


cpdef list tokenize(str text, int longest_ngram)
cdef uint32_t stable_hash(name) except? 0
