"""From names to indices: by a table, or by hashing."""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_DecodeUTF8, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport UINT32_MAX

from winnowkit._core.data.row cimport feature_at
from winnowkit._core.data.values cimport check_can_be_saved
from winnowkit._core.runtime.memory cimport PyMem_RawFree, allocate

from winnowkit._core.runtime.errors import LimitError

include "names.pxi"
include "name_table.pxi"
include "hashing.pxi"
