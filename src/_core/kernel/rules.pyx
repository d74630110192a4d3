"""The kernel learners' update rules."""

import numpy as np

cimport cython
from libc.math cimport M_SQRT1_2, copysign, exp, fabs, isfinite, log, pow, sqrt
from libc.string cimport memcpy

from winnowkit._core.data.batch cimport Batch
from winnowkit._core.features.moments cimport Responses
from winnowkit._core.features.scaling cimport Rescaling
from winnowkit._core.kernel.driver cimport (
    BudgetedRule, KernelRule, MarginPair, add_to_pair, check_step, evaluate_slot, insert_query,
    margin_pair, mark_stale,
)
from winnowkit._core.kernel.engine.queries cimport LINEAR, PRECOMPUTED
from winnowkit._core.kernel.support cimport NO_SLOT, BudgetBuffer
from winnowkit._core.kernel.votes cimport LAST, VotedSet, predicted_score
from winnowkit._core.linear.table cimport CONSTANT, WeightView, score_with_current
from winnowkit._core.runtime.memory cimport copy_to_array, copy_to_buffer
from winnowkit._core.runtime.state cimport read_array, read_count, read_number, require
from winnowkit._core.simd.loops cimport Term, Vector

from winnowkit._core.learning.model import Counters

include "passes.pxi"
include "perceptron.pxi"
include "forgetron.pxi"
include "norma.pxi"
include "merging.pxi"
include "blend.pxi"
include "pegasos.pxi"
