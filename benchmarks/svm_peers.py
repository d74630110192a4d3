"""The other libraries' support vector classifiers, on one thread."""

import functools
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from sklearn.svm import SVC

SKLEARN = "scikit-learn"
INTELEX = "scikit-learn-intelex"

SVC_PEERS: dict[str, Callable[..., Any]] = {SKLEARN: SVC}
if find_spec("sklearnex"):  # It is built for x86-64 only.
    from sklearnex.svm import SVC as IntelSVC

    # Its threads are TBB's, which threadpoolctl does not limit.
    SVC_PEERS[INTELEX] = functools.partial(IntelSVC, n_jobs=1)
