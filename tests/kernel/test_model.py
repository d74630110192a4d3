"""Fitted attributes, parameters, saved state and interruption of the kernel learners."""

import pickle
import signal
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy import sparse

import winnowkit
from tests.kernel.learners import (
    BUDGETED,
    FORGETRONS,
    ONLINE,
    classifier,
    noisy,
    regressor,
    reloaded,
    saved,
    variation,
    voted,
)
from tests.linear.learners import each
from tests.reference.kernel import gram
from tests.support import assert_close, assert_same, refused, scores, stream, unchanged
from winnowkit import DualPerceptron, KernelPerceptron

SUMS = [KernelPerceptron, *BUDGETED, *(variation(voted, prediction=p) for p in ("average", "last"))]


@each(SUMS)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_fitted_attributes_give_the_scores(make, n_classes):
    X, y = noisy(n_classes)
    model = make().fit(X, y)
    assert_equal(model.support_vectors_, X[model.support_])
    stream(model, X[:30], 5 - y if n_classes == 3 else 1 - y)
    assert model.support_[-1] == -1
    values = gram(X, model.support_vectors_, "rbf", model.gamma_)
    assert_close(scores(model, X), np.squeeze(values @ model.dual_coef_.T + model.intercept_))
    for name in ("support_", "support_vectors_", "dual_coef_", "intercept_"):
        with refused(model, "read-only"):
            getattr(model, name)[0] = 1


BAD_PARAMETERS = {
    "kernel": ["gaussian", None, 1],
    "gamma": [0.0, -1.0, np.nan, np.inf, "auto"],
    "degree": [-1, 1.5],
    "coef0": [np.nan, "1"],
    "budget": [0, 1.5, None],
    "variant": ["random"],
    "prediction": ["median"],
    "learning_rate": [0.0, np.inf],
    "regularization": [-1.0, np.nan],
    "schedule": ["linear"],
    "nu": [0, 1.5],
    "loss": ["hinge"],
    "epsilon": [-1.0],
}


@each(ONLINE)
def test_a_bad_parameter_is_named_at_first_use(make):
    for name in sorted(BAD_PARAMETERS.keys() & make().get_params().keys()):
        for value in BAD_PARAMETERS[name]:
            with pytest.raises(ValueError, match=name):
                make(**{name: value}).fit(*noisy())
            with pytest.raises(ValueError, match=name):
                make(**{name: value}).learn_one([1.0], 0)


@each(ONLINE)
def test_a_parameter_that_shapes_the_model_needs_a_new_fit(make):
    X, y = noisy()
    changes = {"kernel": "poly", "gamma": 2.0, "degree": 2, "coef0": 0.0, "budget": 5}
    changes["variant"] = "greedy" if make is FORGETRONS[0] else "basic"
    for name in sorted(changes.keys() & make().get_params().keys()):
        model = make().partial_fit(X, y)
        before = scores(model, X)
        model.set_params(**{name: changes[name]})
        with refused(model, name):
            model.learn_one(X[0], y[0])
        assert_equal(scores(reloaded(model), X), before)
        assert_same(model.fit(X, y), make(**{name: changes[name]}).fit(X, y), X)


@each([KernelPerceptron, voted, *FORGETRONS, variation(classifier, nu=0.3, schedule="sqrt")])
@pytest.mark.parametrize("cut", [50, 120], ids=["in the warm-up", "after it"])
def test_changing_another_parameter_keeps_all_that_was_learned(make, cut):
    X, y = noisy()
    model = make().partial_fit(X[:cut], y[:cut]).set_params(class_weight={0: 1.0})
    assert_same(model.partial_fit(X[cut:], y[cut:]), make().partial_fit(X, y), X)


def test_a_changed_learning_rate_applies_to_further_learning():
    model = stream(regressor(kernel="linear", regularization=0, fit_intercept=False), [[1, 0]], [1])
    stream(model.set_params(learning_rate=0.5), [[0, 1]], [1])
    assert_close(model.dual_coef_, [[0.3, 0.5]])


def restored(model, **changes):
    """The model, unpickled from state in which some entries were changed, or removed if None."""
    state = model.__getstate__()
    state["model"] |= changes
    for name in changes:
        if changes[name] is None:
            del state["model"][name]
    twin = type(model).__new__(type(model))
    twin.__setstate__(state)
    return twin


def damaged(value):
    yield from (None, "text", -1, 0, 2**40, 2**70, np.nan, np.zeros(0))
    if isinstance(value, np.ndarray) and value.size:
        yield from (value[1:], value[..., 1:], value[::-1], value[None], value.astype(np.int8))
        yield np.concatenate([value, value])
        for item in (-2, 0, 2**30) if value.dtype.kind == "i" else (np.nan, np.inf, -1e30):
            for position in (0, -1):
                changed = value.copy()
                changed.flat[position] = item
                yield changed


@each([*ONLINE, DualPerceptron, partial(DualPerceptron, precomputed=True)])
@pytest.mark.parametrize("width", [60, 600], ids=["dense", "sparse"])
def test_damaged_state_is_refused_or_still_a_model(make, width):
    X, y = noisy(rows=60, width=60, noise=1)
    if width > 60 and not getattr(make(), "precomputed", False):
        X = sparse.csr_array(np.pad(X[:, :7], [(0, 0), (0, width - 7)]))
    model = getattr(make(), "partial_fit", make().fit)(X, y)
    n_refused = 0
    for name, value in saved(model).items():
        for change in damaged(value):
            try:
                twin = restored(model, **{name: change})
            except ValueError as error:
                assert "damaged" in str(error), name
                n_refused += 1
                continue
            if hasattr(twin, "partial_fit"):
                twin.partial_fit(X[:8], y[:8])
            elif name != "n_fit_rows":  # Which may be any larger number.
                assert twin.alpha_.shape[0] == 3, name
            assert np.isfinite(scores(reloaded(twin), X[:3])).all(), name
    assert n_refused > 100


@pytest.mark.parametrize(
    ("make", "name", "change"),
    [
        (KernelPerceptron, "vectors", lambda a: a * np.inf),
        (KernelPerceptron, "vectors", lambda a: a[:, 1:]),
        (KernelPerceptron, "weights", lambda a: a[1:]),
        (KernelPerceptron, "gamma", lambda a: -a),
        (KernelPerceptron, "gamma_moments", lambda a: -a),
        (KernelPerceptron, "gamma_moments", lambda a: 1000 * a),
        (voted, "log_slots", lambda a: a + 1),
        (voted, "log_starts", lambda a: a[::-1]),
        (voted, "log_times", lambda a: a[::-1]),
        (voted, "log_times", lambda a: a + 1000),
        (classifier, "arrival_order", lambda a: a[1:]),
        (classifier, "arrival_order", lambda a: a // 2),
        (classifier, "levels", lambda a: a[1:]),
        (FORGETRONS[1], "total_damage", lambda a: a + 1000),
        (FORGETRONS[2], "agreements", lambda a: a[1:]),
    ],
)
def test_inconsistent_state_is_refused(make, name, change):
    model = make().partial_fit(*noisy(rows=90, noise=1))
    with pytest.raises(ValueError, match="damaged"):
        restored(model, **{name: change(saved(model)[name])})


@contextmanager
def interrupted():
    """Ctrl-C, once the process has worked for 20 ms. The block must need far longer."""
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
@each(ONLINE)
def test_ctrl_c_leaves_a_valid_model(make):
    X, y = noisy(rows=2000, width=20, noise=1)
    long_X, long_y = np.tile(X, (100, 1)), np.resize(y[1:], 200_000)
    params = {"budget": 10**6} if make in BUDGETED else {}
    model = make(**params).partial_fit(X, y)
    with unchanged(model), interrupted():
        model.fit(long_X, long_y)
    with interrupted():
        model.partial_fit(long_X, long_y)
    done = model.n_seen_ - len(y)
    assert done < len(long_y)
    control = make(**params).partial_fit(X, y).partial_fit(long_X[:done], long_y[:done])
    assert_same(model.partial_fit(X[:50], y[:50]), control.partial_fit(X[:50], y[:50]), X[:50])
    for n_jobs in (1, 2):
        with unchanged(model.set_params(n_jobs=n_jobs)), interrupted():
            model.predict(np.broadcast_to(X[0], (2_000_000, 20)))
    assert_same(stream(model, X[:9], y), stream(control, X[:9], y), X[:50])


def test_huge_values_in_the_warm_up_leave_a_model_that_loads():
    model = winnowkit.KernelPerceptron()
    model.learn_one([1e154], 0)
    model.learn_one([-1e154], 1)
    assert pickle.loads(pickle.dumps(model)).gamma_ == model.gamma_
