"""Writes the model files of this release's format: ``python -m tests.models.make``.

Every later release must open them, so a file that exists is never written again.
"""

import json
import pickle
from pathlib import Path

import numpy as np

import winnowkit
from tests.support import as_dicts, as_sets, multilabel_problem, problem, scores
from winnowkit import Features
from winnowkit._version import STATE_VERSION
from winnowkit.base.registry import LEARNERS

WORDS = ["win a Prize", "call me later", "会议 at noon"]


def cases():
    """(name, model, examples to score)"""
    X, y = problem(rows=30, width=5)
    queries = problem(rows=4, width=5, seed=1)[0].round(2)
    for name, kind in LEARNERS.items():
        yield name, kind().fit(X, y), queries.tolist()

    records = [
        row | {"city": "AB"[i % 2], "note": WORDS[y[i]], "age": 20 + i if i % 5 else None}
        for i, row in enumerate(as_dicts(X.round(2)))
    ]
    for name, features in [
        ("features", Features(text=["note"], ngrams=2)),
        ("hashing", Features(text=["note"], hash_bits=5)),
    ]:
        model = winnowkit.AveragedPerceptron(features=features).partial_fit(records, y)
        yield name, model, records[:4]

    events = [
        {"user": {"id": i % 4, "tags": ["A", "b"][: i % 3]}, "at": 1.7e9 + 9e4 * i} | record
        for i, record in enumerate(records)
    ]
    features = Features(
        text=["note"],
        categories=["user.id"],
        dates=["at"],
        crosses=[("user.id", "city")],
        char_ngrams=(3, 3),
        fold_categories=True,
    )
    yield "events", winnowkit.AdaptivePerceptron(features=features).fit(events, y), events[:4]

    labels = np.array(["b", "c", "a"])[y]
    wide = [{f"{i}:{j}": 1.0 for j in range(10)} | {"class": str(y[i])} for i in range(30)]
    tagged, tags = multilabel_problem(rows=30)
    yield "probability", winnowkit.BalancedWinnow(probability=True).fit(X, labels), queries.tolist()
    yield "snapshot", winnowkit.AveragedPerceptron().fit(X, y).snapshot(), queries.tolist()
    named = winnowkit.AdaptivePerceptron().fit(as_dicts(X), y)
    yield "named_float32", named.snapshot("float32"), as_dicts(queries)
    many, noise = problem(2, rows=400, width=2, noise=1)
    panels = winnowkit.SVC().fit(many + np.cos(np.arange(800).reshape(400, 2)), noise).snapshot()
    yield "panels", panels, queries[:, :2].tolist()
    yield "compressed", winnowkit.SVC().fit(X, y).compress(5), queries.tolist()
    yield "sparse", winnowkit.NormaClassifier().partial_fit(wide, y), wide[:4]
    yield "multilabel", winnowkit.Perceptron().fit(tagged, as_sets(tags)), tagged[:2].tolist()
    hashed = Features(hash_bits=2, open_width=True)
    yield "hashed_columns", winnowkit.Perceptron(features=hashed).fit(X, y), queries.tolist()


def main():
    folder = Path(__file__).parent / f"v{STATE_VERSION}"
    folder.mkdir(exist_ok=True)
    models = {}
    for name, model, examples in cases():
        models[name] = model
        path = folder / f"{name}.npz"
        if not path.exists():
            model.save(path)
            expected = {"examples": examples, "scores": scores(model, examples).tolist()}
            path.with_suffix(".json").write_text(json.dumps(expected) + "\n")
    if not (folder / "all.pickle").exists():
        (folder / "all.pickle").write_bytes(pickle.dumps(models, 4))


if __name__ == "__main__":
    main()
