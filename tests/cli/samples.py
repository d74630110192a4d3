"""Small data files."""

import csv
import io
import json
import random

import numpy as np


def customers(count=60, seed=0):
    """Records with unscaled numbers, a category and some text. High earners say yes."""
    rng = random.Random(seed)
    words = ["call", "me,", "later", "please", '"now"', "café", "good", "bad", "it's"]
    incomes = [round(rng.uniform(800, 4000) + 5000 * (row % 2), 2) for row in range(count)]
    return [
        {
            "age": rng.randint(18, 80),
            "income": income,
            "city": rng.choice(["Oslo", "Zürich", "New York"]),
            "note": " ".join(rng.sample(words, 4)),
            "label": "yes" if income > 5000 else "no",
        }
        for income in incomes
    ]


def as_csv(records, *, header=True, **options):
    file = io.StringIO()
    writer = csv.DictWriter(file, records[0], **{"lineterminator": "\n", **options})
    if header:
        writer.writeheader()
    writer.writerows(records)
    return file.getvalue()


def as_json_lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def without(records, *names):
    return [{k: v for k, v in record.items() if k not in names} for record in records]


def blobs(count=300, width=2, seed=0):
    """Two classes, sorted by class, far from the origin and on very different scales."""
    y = np.arange(count) * 2 // count
    X = np.random.default_rng(seed).normal(size=(count, width)) + 4 * y[:, None]
    return (X * np.geomspace(1000, 0.01, width) + 50).round(5), y


def as_svmlight(X, y):
    rows = (" ".join(f"{i}:{x}" for i, x in enumerate(row, 1)) for row in X.tolist())
    return "".join(f"{label} {row}\n" for label, row in zip(y, rows, strict=True))


def as_table(X, y):
    rows = zip(X.tolist(), y.tolist(), strict=True)
    return as_csv([{f"x{i}": x for i, x in enumerate(row)} | {"y": label} for row, label in rows])
