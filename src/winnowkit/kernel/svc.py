"""The support vector classifier."""

import warnings
from dataclasses import KW_ONLY
from functools import partial
from typing import Any, ClassVar, Self, cast

import numpy as np

from winnowkit._core import (
    LabelEncoder,
    Model,
    MultiLabel,
    PairwiseSet,
    ReadLease,
    SingleLabel,
    Solver,
    SvmRule,
    TargetEncoder,
    TrainingSet,
    UpdateRule,
    no_fork,
)
from winnowkit._learner import read_only
from winnowkit._utils.errors import ConvergenceWarning, compatible
from winnowkit._utils.imports import require
from winnowkit._utils.progress import ProgressBar
from winnowkit._utils.types import Array, Examples, Floats, RandomState, State, Targets, Weights
from winnowkit.base import parameters
from winnowkit.base.classifier import Classifier
from winnowkit.base.inputs import as_table, is_sparse
from winnowkit.base.parameters import KERNEL, Allowed, integer, number, one_of
from winnowkit.base.training import fit
from winnowkit.kernel._base import Kernel, KernelModel
from winnowkit.svm.one_vs_one import OneVsOne, Solution


class SVC(KernelModel, Classifier):
    """A support vector classifier trained by SMO, with the interface of scikit-learn's ``SVC``.

    It learns only by `fit`. To serve it faster, see `compress`.

    It differs from scikit-learn's in two ways. Rows of weight zero are left out altogether, also
    from ``gamma="scale"`` and ``class_weight="balanced"``. And `probability` calibrates the score
    of each class, so `predict` agrees with `predict_proba`, there are no ``probA_`` and ``probB_``,
    and ``"ovo"`` scores stay raw.

    Parameters
    ----------
    C : float, default=1.0
        The cost of a margin violation. Class and sample weights multiply it. Infinity asks for a
        hard margin, which has a solution only if the kernel separates the classes.
    kernel : {"rbf", "linear", "poly", "sigmoid", "laplacian", "precomputed"} or callable
    gamma : {"scale", "auto"} or float, default="scale"
        As in scikit-learn, ``"scale"`` is ``1 / (n_features * X.var())`` and ``"auto"`` is
        ``1 / n_features``.
    degree : int, default=3
    coef0 : float, default=0.0
    shrinking : bool, default=True
        Set aside, for a time, the examples that are unlikely to matter.
    tol : float, default=1e-3
        Stop when no pair of examples breaks the optimality conditions by this much.
    cache_size : float, default=200
        Megabytes for kernel values, over all threads. It does not change the solution.
    max_iter : int, default=-1
        The most SMO steps for each pair of classes. -1 is 20 million, or 1,000 for each example
        if that is more. If it stops short of `tol`, it warns and sets `fit_status_` to 1.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        With more than two classes, whether `decision_function` has a column for each class or for
        each pair. Training is always one against one.
    break_ties : bool, default=False
        Whether confidence settles a tied vote. Otherwise the first class wins.
    probability, random_state, n_jobs, verbose, classes, class_weight
        As for every learner: see `winnowkit`.

    References
    ----------
    Platt, "Sequential minimal optimization: a fast algorithm for training support vector
    machines", Microsoft Research report MSR-TR-98-14 (1998).

    Fan, Chen and Lin, "Working set selection using second order information for training support
    vector machines", Journal of Machine Learning Research 6 (2005).

    Examples
    --------
    >>> from winnowkit.datasets import make_nonlinear
    >>> X, y = make_nonlinear(3000)
    >>> round(SVC().fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]), 2)
    0.98
    >>> model = SVC(kernel="linear", C=10).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.coef_, model.intercept_, model.support_
    (array([[0.5, 0.5]]), array([-2.]), array([2, 0]))
    """

    _: KW_ONLY
    kernel: Kernel = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0
    C: float = 1.0
    shrinking: bool = True
    tol: float = 1e-3
    cache_size: float = 200
    max_iter: int = -1
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: RandomState = None

    _multi_label: ClassVar[bool] = False
    _allowed: ClassVar[dict[str, Allowed]] = {
        "kernel": KERNEL | one_of("precomputed"),
        "gamma": number(0) | one_of("scale", "auto"),
        "max_iter": integer(-1),
    }

    def _make_rule(self) -> UpdateRule:
        return SvmRule(*self._kernel(), self.gamma == "auto")

    def _blank_encoder(self, form: str, rule: UpdateRule) -> LabelEncoder:
        super()._blank_encoder(form, rule)
        return SingleLabel(rule.symmetric, rounds=not (self.break_ties or self.probability))

    def _restore_encoder(self, rule: UpdateRule, state: State) -> TargetEncoder:
        encoder = cast(LabelEncoder, super()._restore_encoder(rule, state))
        if len(encoder.classes) < 2:
            raise ValueError("it has fewer than two labels")
        return encoder

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "break_ties" and self._model is not None:
            rounds = not (value or self._model.settings["probability"])
            self._revise(name, value, lambda scorer, encoder: (scorer, encoder.rounding(rounds)))
        super().__setattr__(name, value)

    def fit(self, X: Examples, y: Targets, sample_weight: Weights = None) -> Self:
        """Forget everything, and solve for a batch.

        Until it returns, and if it fails, the learner keeps the model that it had.
        """
        if fit(self, X, y, sample_weight).fit_status_:
            message = (
                f"SVC stopped after {self.n_iter_.max():,} steps without reaching tol. "
                "Scale the features, for example with StandardScaler, or raise max_iter."
            )
            warnings.warn(compatible(ConvergenceWarning, message), stacklevel=2)
        return self

    def _train(self, model: Model, training_set: TrainingSet, X: Examples) -> None:
        training_set.open_for_solver()
        solution = self._solve(model, training_set)
        cast(PairwiseSet, training_set.scorer).set_solution(
            training_set, solution.rows, solution.counts, solution.dual_coef, solution.intercepts
        )
        rule = cast(SvmRule, model.rule)
        rule.n_steps, rule.was_sparse = solution.n_steps, is_sparse(X)
        model.counters.n_seen, model.counters.converged = training_set.n_rows, solution.converged

    def _solve(self, model: Model, training_set: TrainingSet) -> Solution:
        rows, codes, weights = training_set.labelled_rows()
        if codes.min() == codes.max():
            raise ValueError("The number of classes has to be greater than one; got 1 class")
        C = float(self.C)
        if np.inf > C and not 0 < C * float(weights.min()) <= C * float(weights.max()) < 1e150:
            raise OverflowError("C times an example's weight is out of range")
        n_classes = len(cast(LabelEncoder, model.encoder).classes)
        model.limits.check_bytes(8 * n_classes * (len(rows) + 16 * n_classes))
        costs = C * weights
        problems = OneVsOne(rows, codes, costs, n_classes)

        matrix = cast(SvmRule, model.rule).kernel_matrix(training_set, costs.max(), self.tol)
        solver = partial(
            Solver, tolerance=self.tol, shrinking=self.shrinking, max_iter=self.max_iter
        )
        cache_bytes = int(min(float(self.cache_size) * 2**20, 2**60))
        with ProgressBar("SVC", self.verbose) as bar:
            return problems.solve(matrix, solver, cache_bytes, self._n_threads(), bar)

    def decision_function(self, X: Examples) -> Floats:
        """Score each example of a batch, in the shape that `decision_function_shape` asks for."""
        parameters.check("decision_function_shape", self.decision_function_shape)
        n_classes = len(self.classes_)
        if self.decision_function_shape == "ovr" or n_classes == 2:
            return super().decision_function(X)
        with ReadLease(self._trained) as predictor:
            pairs = cast(PairwiseSet, predictor.scorer).by_pairs()
            columns = MultiLabel("indicator").closed_on(range(pairs.n_outputs))
            by_pairs = predictor.with_outputs(pairs, columns)
            return cast(Floats, by_pairs.score(as_table(X), False, self._n_threads()))

    def _keeps_apart(self, model: Model, n_classes: int) -> bool:
        if n_classes < (2 if model.calibrator is None else 3):
            raise ValueError(
                "an SVC needs two classes, and three to keep its calibration: fit it again instead"
            )
        return False

    def _coefficients_by_output(self) -> tuple[Floats, Floats]:
        return self._coefficients()  # the outputs of a compressed model are the pairs

    # scikit-learn's fitted attributes

    @property
    def _rule(self) -> SvmRule:
        return cast(SvmRule, self._trained.rule)

    def _like_input(self, matrix: Any) -> Any:
        if not self._rule.was_sparse:
            return read_only(matrix.toarray() if is_sparse(matrix) else matrix)
        return require("scipy.sparse", "all").csr_matrix(matrix)

    @property
    def support_vectors_(self) -> Any:
        """The support vectors, grouped by class. They are sparse if the training data was."""
        if self._trained.settings["kernel"] == "precomputed":
            return np.empty((0, 0))
        return self._like_input(super().support_vectors_)

    @property
    def dual_coef_(self) -> Any:
        """Each vector's coefficient against each other class; once compressed, in each pair."""
        with ReadLease(self._trained) as predictor:
            return self._like_input(cast(PairwiseSet, predictor.scorer).dual_coefficients()[0])

    @property
    def intercept_(self) -> Floats:
        """The intercept of each pair of classes."""
        with ReadLease(self._trained) as predictor:
            return read_only(cast(PairwiseSet, predictor.scorer).dual_coefficients()[1])

    @property
    def coef_(self) -> Any:
        """The weights of each pair of classes. Only the linear kernel has them."""
        if self._trained.settings["kernel"] != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        with no_fork:
            return self._like_input(self._coefficients()[0] @ self.support_vectors_)

    @property
    def n_support_(self) -> Array:
        """The number of support vectors in each class."""
        with ReadLease(self._trained) as predictor:
            counts = cast(PairwiseSet, predictor.scorer).n_support
        if counts is None:
            raise AttributeError("a compressed model's vectors belong to no class")
        return counts.astype(np.int32)

    @property
    def class_weight_(self) -> Floats:
        """What multiplied `C` for each class."""
        weights = cast(LabelEncoder, self._trained.encoder).class_weight
        return np.array([weights.get(label, 1) for label in self.classes_.tolist()], np.float64)

    @property
    def n_iter_(self) -> Array:
        """The number of SMO steps for each pair of classes."""
        return self._rule.n_steps.copy()

    @property
    def fit_status_(self) -> int:
        """0 if every pair reached `tol`, and otherwise 1."""
        return int(not self._trained.counters.converged)

    @property
    def shape_fit_(self) -> tuple[int, int]:
        """The shape of the training data."""
        return self._trained.counters.n_fit_rows, self.n_features_in_
