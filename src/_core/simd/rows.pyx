"""Loops along one row of float64 values. Built once for each instruction set."""

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY, M_LOG2E, fabs, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from winnowkit._core.data.row cimport RawRow, Row
from winnowkit._core.runtime.machine cimport choose, prefetch
from winnowkit._core.simd.logarithm cimport signed_log1p
from winnowkit._core.simd.loops cimport (
    Balance, Best, Columns, Dots, Element, IndexScan, Margins, Ranking, RowLoops, Strided, Table,
    Tally, TimeSpan, Update, Weights,
)

include "vector.pxi"
include "dots.pxi"
include "matrices.pxi"
include "conversions.pxi"
include "outputs.pxi"
include "updates.pxi"
include "kernels.pxi"
include "smo.pxi"

cdef RowLoops loops = RowLoops(
    dots, active_dots, measure, squared_norm, all_finite, add_scaled, scale_active, rebalance,
    binarize, drop_zeros, used_columns, polynomial, sigmoid, replay, widen, scan_indices,
    first_highest, violated_outputs, matrix_dots, highest, best_partner, subtract_row,
    subtract_difference, to_floats, standardize, adapt, add_outer, softmax,
)
table = PyCapsule_New(&loops, NULL, NULL)
