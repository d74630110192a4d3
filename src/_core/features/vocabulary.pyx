"""From names to indices: by a table, or by hashing."""

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_DecodeUTF8, PyUnicode_KIND, PyUnicode_READ
from libc.math cimport INFINITY
from libc.stdint cimport UINT32_MAX
from libc.string cimport memset

from winnowkit._core.data.row cimport feature_at
from winnowkit._core.data.values cimport check_can_be_saved
from winnowkit._core.runtime.locks cimport pause
from winnowkit._core.runtime.memory cimport adopted
from winnowkit._core.runtime.state cimport read_array, read_count, require

from winnowkit._core.runtime.errors import LimitError

cnp.import_array()

include "names.pxi"
include "name_table.pxi"
include "saved_names.pxi"
include "hashing.pxi"
