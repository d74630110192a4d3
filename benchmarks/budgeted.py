"""Every learner that keeps to a budget, in each of its variants."""

from functools import partial
from typing import Any

from winnowkit import BudgetSVC, Forgetron, NormaClassifier, NormaNoveltyDetector, NormaRegressor

FORGETRON_VARIANTS = ("basic", "self-tuned", "greedy")

BUDGETED_CLASSIFIERS: dict[str, partial[Any]] = {
    **{f"Forgetron, {name}": partial(Forgetron, variant=name) for name in FORGETRON_VARIANTS},
    "BudgetSVC": partial(BudgetSVC),
    "NormaClassifier": partial(NormaClassifier),
    "NormaClassifier, ν": partial(NormaClassifier, nu=0.3),
    "NormaClassifier, sqrt": partial(NormaClassifier, schedule="sqrt"),
}
BUDGETED_LEARNERS: dict[str, partial[Any]] = {
    **BUDGETED_CLASSIFIERS,
    **{
        f"NormaRegressor, {loss}": partial(NormaRegressor, loss=loss)
        for loss in ("squared", "epsilon", "huber")
    },
    "NormaRegressor, ν": partial(NormaRegressor, loss="epsilon", nu=0.3),
    "NormaNoveltyDetector": partial(NormaNoveltyDetector),
}
