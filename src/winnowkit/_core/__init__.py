"""The compiled core, built from src/_core. Private: it changes without notice.

Each module loads when it is first used, so that a linear model does not wait for the kernels.
"""

from importlib import import_module

from winnowkit._core.runtime.locks import no_fork

# Searched in this order, so those that fewest programs need come last.
_MODULES = """
    runtime.errors runtime.limits runtime.locks runtime.interrupts simd.dispatch data.values
    data.matrices features.vocabulary features.schema features.scaling targets.encoder
    targets.labels scorer prediction.calibration prediction.predictor learning.model handle
    learning.training linear.table linear.rules formats.parsers kernel.engine.vectors kernel.support
    kernel.votes kernel.driver kernel.rules svm.solver svm.pairwise
"""


def __getattr__(name: str) -> object:
    with no_fork:
        for module in () if name.startswith("_") else _MODULES.split():
            if name in (found := vars(import_module(f"{__name__}.{module}"))):
                return globals().setdefault(name, found[name])
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
