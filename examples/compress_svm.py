"""Import a scikit-learn SVM, compress it, and serve it from a model file.

    pip install "winnowkit[sklearn]"
    python examples/compress_svm.py small.wk [--data train.svm] [--budget 30]

Without ``--data``, an svmlight file, it generates a problem with a curved boundary. The process
that serves needs only the model file: neither scikit-learn nor the scaler.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter

from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import winnowkit
from winnowkit.datasets import make_nonlinear


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Import, compress and serve a scikit-learn SVM.")
    parser.add_argument("model", type=Path)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--budget", type=int, default=30)
    arguments = parser.parse_args(argv)

    if arguments.data:
        sparse, y = winnowkit.read_svmlight(arguments.data, zero_based=False)
        X = sparse.toarray()
    else:
        X, y = make_nonlinear(2000)
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    pipeline = make_pipeline(StandardScaler(), SVC()).fit(X_train, y_train)

    imported = winnowkit.from_sklearn(pipeline)
    imported.compress(arguments.budget).save(arguments.model)
    served = winnowkit.load(arguments.model)

    print(f"scikit-learn: accuracy {pipeline.score(X_test, y_test):.4f}")
    for name, model in ("imported", imported), ("compressed", served):
        start = perf_counter()
        labels = [model.predict_one(row) for row in X_test]
        microseconds = (perf_counter() - start) / len(labels) * 1e6
        print(
            f"{name}: accuracy {(y_test == labels).mean():.4f}, "
            f"{len(model.support_vectors_)} vectors, {microseconds:.1f} µs a row"
        )


if __name__ == "__main__":
    main()
