"""Each generator's labels follow the concept it reports."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from winnowkit.datasets import make_disjunction, make_drifting, make_nonlinear, make_separable

every_generator = pytest.mark.parametrize(
    "generate", [make_disjunction, make_separable, make_nonlinear, make_drifting]
)
both_concepts = pytest.mark.parametrize("concept", ["linear", "nonlinear"])


def label_by(normals, X):
    """Label with one set of hyperplanes, or with one set for each row."""
    return (normals * X[:, None, :]).sum(axis=2).prod(axis=1) > 0


@every_generator
def test_classes_are_balanced_zeros_and_ones(generate):
    X, y = generate(5000, 12)
    assert X.shape == (5000, 12)
    assert X.flags.c_contiguous
    assert y.dtype == np.int64
    assert set(y) == {0, 1}
    assert y.mean() == pytest.approx(0.5, abs=0.03)


@every_generator
def test_the_seed_decides_the_data(generate):
    X, y = generate(100, 12)
    for same in [{}, {"random_state": np.random.default_rng(0)}, {"return_truth": True}]:
        X_again, y_again, *_ = generate(100, 12, **same)
        assert_array_equal(X_again, X)
        assert_array_equal(y_again, y)
    for random_state in [1, None]:
        assert not np.array_equal(generate(100, 12, random_state=random_state)[0], X)


@every_generator
@pytest.mark.parametrize("noise", [0.2, 1.0])
def test_noise_flips_labels_and_leaves_the_examples(generate, noise):
    X, y = generate(5000, 12)
    X_noisy, y_noisy = generate(5000, 12, noise=noise)
    assert_array_equal(X_noisy, X)
    assert np.mean(y_noisy != y) == pytest.approx(noise, abs=0.02)


@every_generator
def test_one_example_and_numpy_scalars(generate):
    X, y = generate(np.int64(1), np.int8(5), noise=np.float32(0.5))
    assert (X.shape, y.shape) == ((1, 5), (1,))


@pytest.mark.parametrize(("n_features", "n_relevant"), [(1, 1), (6, 6), (300, 4), (70_000, 3)])
def test_disjunction_of_the_relevant_features(n_features, n_relevant):
    X, y, relevant = make_disjunction(250, n_features, n_relevant=n_relevant, return_truth=True)
    assert X.max() == 1
    assert len(relevant) == n_relevant
    assert_array_equal(relevant, np.unique(relevant))
    assert_array_equal(y, X[:, relevant].any(axis=1))


@pytest.mark.parametrize("density", [0, 0.02, 1])
def test_density_applies_to_the_irrelevant_features(density):
    X, y, relevant = make_disjunction(5000, 100, density=density, return_truth=True)
    assert np.delete(X, relevant, axis=1).mean() == pytest.approx(density, abs=0.002)
    assert y.mean() == pytest.approx(0.5, abs=0.03)


def test_frequency_does_not_reveal_the_relevant_features():
    X, _ = make_disjunction(5000, 100)
    assert np.ptp(X.mean(axis=0)) < 0.05


@pytest.mark.parametrize("margin", [0, 0.1, 5])
@pytest.mark.parametrize("n_features", [1, 20])
def test_separable_with_the_stated_margin(margin, n_features):
    X, y, separator = make_separable(2000, n_features, margin=margin, return_truth=True)
    assert np.linalg.norm(separator) == pytest.approx(1)
    assert margin <= np.min((2 * y - 1) * (X @ separator)) < margin + 0.01


def test_nonlinear_labels_are_quadrants_that_no_feature_predicts():
    X, y, normals = make_nonlinear(5000, 4, return_truth=True)
    assert_allclose(normals @ normals.T, np.eye(2), atol=1e-12)
    assert_array_equal(y, label_by(normals, X))
    assert_allclose(X[y == 1].mean(axis=0), X[y == 0].mean(axis=0), atol=0.1)


@both_concepts
@pytest.mark.parametrize("drift", ["abrupt", "gradual"])
def test_drifting_labels_follow_the_concept_in_force(concept, drift):
    X, y, normals = make_drifting(500, 6, concept=concept, drift=drift, return_truth=True)
    assert normals.shape == (500, 1 if concept == "linear" else 2, 6)
    assert_allclose(np.linalg.norm(normals, axis=2), 1)
    assert_array_equal(y, label_by(normals, X))


@both_concepts
def test_abrupt_drifts_come_at_equal_intervals_and_return(concept):
    X, y, normals = make_drifting(15_000, concept=concept, n_drifts=4, return_truth=True)
    changes = np.flatnonzero(np.diff(normals, axis=0).any(axis=(1, 2))) + 1
    assert changes.tolist() == [3000, 6000, 9000, 12_000]
    agreement = (label_by(normals[0], X) == y).reshape(5, -1).mean(axis=1)
    assert_allclose(agreement, [1, 0.5, 0, 0.5, 1], atol=0.03)


@both_concepts
def test_gradual_drift_turns_steadily_through_the_same_angle(concept):
    *_, gradual = make_drifting(1000, concept=concept, drift="gradual", return_truth=True)
    *_, abrupt = make_drifting(1000, concept=concept, drift="abrupt", return_truth=True)
    assert_allclose(gradual[[0, -1]], abrupt[[0, -1]], atol=1e-12)
    steps = np.linalg.norm(np.diff(gradual, axis=0), axis=2)
    assert_allclose(steps, steps[0, 0])


def test_no_drifts_give_the_stationary_problem():
    _, y = make_drifting(1000, concept="nonlinear", n_drifts=0)
    assert_array_equal(y, make_nonlinear(1000)[1])


@every_generator
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_samples", 0),
        ("n_samples", 10.0),
        ("n_samples", True),
        ("n_features", 0),
        ("n_features", "3"),
        ("noise", -0.1),
        ("noise", 1.1),
        ("noise", np.nan),
        ("noise", None),
    ],
)
def test_bad_common_argument_is_named(generate, name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        generate(**{name: value})


@pytest.mark.parametrize(
    ("generate", "name", "value"),
    [
        (make_disjunction, "n_relevant", 0),
        (make_disjunction, "n_relevant", 1001),
        (make_disjunction, "density", 2),
        (make_separable, "margin", -1),
        (make_separable, "margin", np.inf),
        (make_nonlinear, "n_features", 1),
        (make_drifting, "n_features", 1),
        (make_drifting, "concept", "circle"),
        (make_drifting, "drift", "sudden"),
        (make_drifting, "n_drifts", -1),
    ],
)
def test_bad_argument_is_named(generate, name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        generate(**{name: value})
