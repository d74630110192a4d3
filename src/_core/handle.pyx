"""The compiled base of every learner, so that a one-example call runs no Python code."""

cimport cython

from winnowkit._core.lock cimport Lock
from winnowkit._core.model cimport Model


cdef class Handle:
    cdef Model model  # None before any learning
    cdef public bint _parameters_changed
    cdef readonly Lock _setup_lock

    def __cinit__(self):
        self._setup_lock = Lock()

    @property
    def _model(self):
        return _current(self)

    @_model.setter
    def _model(self, Model model):
        with cython.critical_section(self):
            replaced, self.model = self.model, model
        del replaced

    def predict_one(self, x):
        """Predict for one example. Returns None before any learning.

        Parameters
        ----------
        x : 1-D array, list of numbers, sparse row, dict, or list or set of tokens
        """
        cdef Model model = _current(self)
        return None if model is None else model.score_one(x, True)

    def decision_one(self, x):
        """Score one example. Returns None before any learning.

        The score is one number for two classes, and otherwise an array in the order of
        `classes_`.
        """
        cdef Model model = _current(self)
        return None if model is None else model.score_one(x, False)


cdef class OnlineHandle(Handle):
    def learn_one(self, x, y=None, weight=1.0):
        """Learn from one example. If it is refused, the model is unchanged.

        Parameters
        ----------
        x : 1-D array, list of numbers, sparse row, dict, or list or set of tokens
        y : the right answer: a label, a set of labels, or a number
        weight : float, default=1.0
            Multiplies the step. 0 skips the example.
        """
        cdef Model model = _current(self)
        if model is None or self._parameters_changed:
            self._set_up_and_learn_one(x, y, weight)
        else:
            model.learn_one(x, y, weight)


cdef inline Model _current(Handle handle):
    with cython.critical_section(handle):
        return handle.model
