from winnowkit._core.kernel.vectors cimport VectorSet


cdef dict export_vectors(VectorSet vectors, slots)
cdef int import_vectors(VectorSet vectors, dict state) except -1
