"""The compiled base of every learner, so that a one-example call runs no Python code."""

from numbers import Integral

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t

from winnowkit._core.learning.model cimport Model, find_scratch
from winnowkit._core.prediction.predictor cimport (
    OneExampleCall, ScratchPool, decision_one, explain_one, predict_one, predict_proba_one,
)
from winnowkit._core.runtime.locks cimport Lock
from winnowkit._core.runtime.machine cimport atomic_add

from winnowkit._core.targets.labels import SingleLabel


cdef class Handle:
    cdef Model model  # None before any learning, and in a snapshot
    cdef ScratchPool pool  # None except in a snapshot
    cdef readonly int64_t _n_changes  # of parameters
    cdef public int64_t _n_changes_followed  # by the model
    cdef readonly Lock _setup_lock

    def __cinit__(self):
        self._setup_lock = Lock()

    @property
    def _model(self):
        return _current(self)

    @_model.setter
    def _model(self, Model model):
        if self.pool is not None:
            raise AttributeError("a snapshot cannot be changed")
        with cython.critical_section(self):
            replaced, self.model = self.model, model
        del replaced

    def _note_change(self):
        atomic_add(&self._n_changes, 1)

    def predict_one(self, x):
        """Predict for one example. Returns None before any learning.

        Parameters
        ----------
        x : 1-D array, list of numbers, sparse row, dict, or list or set of tokens
        """
        return _call(self, predict_one, x, None)

    def decision_one(self, x):
        """Score one example. Returns None before any learning.

        The score is one number for two classes, and otherwise an array in the order of
        `classes_`.
        """
        return _call(self, decision_one, x, None)

    def explain_one(self, x, label=None, top=None):
        """Say what drove one example's score. Returns None before any learning.

        The result is a dict of contributions, largest first, that add up to the score: that of
        `decision_one` or, if that gives several, of the highest class. Its keys are features'
        names or columns for a linear model, positions in `support_vectors_` for a kernel model,
        and "(intercept)".

        Parameters
        ----------
        x : 1-D array, list of numbers, sparse row, dict, or list or set of tokens
        label : optional
            Explain the score in favour of this class instead.
        top : int, optional
            Give only this many of the largest.
        """
        _check_top(top)
        return _call(self, explain_one, x, (label, top))

    def predict_proba_one(self, x, top=None):
        """Each class's probability, as a dict. It needs a classifier with `probability=True`.

        Before any learning all of `classes` are equally likely, and without them it is empty.

        Parameters
        ----------
        x : 1-D array, list of numbers, sparse row, dict, or list or set of tokens
        top : int, optional
            Give only this many classes, the likeliest first.
        """
        _check_top(top)
        probabilities = _call(self, predict_proba_one, x, top)
        if probabilities is not None:
            return probabilities
        if not getattr(self, "probability", False):
            raise AttributeError("predict_proba_one needs a classifier with probability=True")
        if self.classes is None:
            return {}
        labels = SingleLabel(True).closed_on(self.classes).classes.tolist()
        return dict.fromkeys(labels[:top], 1.0 / len(labels))

    def _learn_one(self, x, y=None, weight=1.0):
        """Learn from one example. If it is refused, the model is unchanged.

        Parameters
        ----------
        x : 1-D array, list of numbers, sparse row, dict, or list or set of tokens
        y : a label, a set of labels, or a number
        weight : float, default=1.0
            Multiplies the step. 0 skips the example.
        """
        cdef Model model = _current(self)
        if model is None or self._n_changes != self._n_changes_followed:
            self._set_up_and_learn_one(x, y, weight)
        elif model.learn_one(x, y, weight):
            self._release_names(model)


cdef inline int _check_top(top) except -1:
    if top is not None and not (
        (type(top) is int or isinstance(top, Integral) and not isinstance(top, bool)) and top >= 1
    ):
        raise ValueError(f"top must be an integer of at least 1, or None, not {top!r:.60}")
    return 0


cdef inline Model _current(Handle handle):
    with cython.critical_section(handle):
        return handle.model


cdef inline object _call(Handle handle, OneExampleCall function, x, label):
    cdef PyObject* pool = <PyObject*>handle.pool  # see ScratchPool for why it is an address
    if handle.pool is not None:
        return (<ScratchPool>pool).run(function, x, label)
    cdef Model model = _current(handle)
    if model is None:
        return None
    model.state_lock.acquire()
    try:
        if model.call is None:
            find_scratch(model)
        return function(model.predictor, model.call, x, label)
    finally:
        try:
            if model.call is not None:
                model.call.tidy()
        finally:
            model.state_lock.release()


cdef class FrozenHandle(Handle):
    """The compiled base of `Snapshot`. It holds a predictor, and no model."""

    def _freeze(self, Model model not None):
        if self.pool is not None or not model.frozen:
            raise AttributeError("a snapshot cannot be changed")
        self.pool = ScratchPool(model.predictor)
