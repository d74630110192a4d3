"""The parsers of data files."""

import json

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport isfinite
from libc.stdint cimport INT32_MAX, INT64_MAX, int32_t, int64_t
from libc.string cimport memchr, memcmp

from winnowkit._core.runtime.machine cimport high_half_of_product, leading_zeros
from winnowkit._core.runtime.memory cimport Buffer, PyMem_RawFree

cnp.import_array()

include "decimals.pxi"
include "svmlight.pxi"
include "cells.pxi"
