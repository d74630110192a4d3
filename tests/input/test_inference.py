"""``Features.infer``, and the columns that ``fit`` refuses to take for categories."""

import datetime as dt
import random

import numpy as np
import pandas as pd
import pytest

from tests.support import refused
from winnowkit import AdaptivePerceptron, Features
from winnowkit.features import ROLES

N = 300
ROWS, DAY = range(N), dt.date(2024, 1, 1)
RANDOM = random.Random(0)


def days(spelling):
    return [(DAY + dt.timedelta(n)).strftime(spelling) for n in ROWS]


def role_of(features, name):
    return next((role for role in ROLES if name in getattr(features, role)), None)


COLUMNS = [
    ("amount", [n * 1.5 for n in ROWS], None),
    ("amount", [" " if n == 7 else str(n * 1.5) for n in ROWS], "numbers"),
    ("amount", [RANDOM.randrange(10**6) for _ in ROWS], None),
    ("amount", ["?" if n % 2 else str(n % 9) for n in ROWS], "numbers"),
    ("city", ["Oslo", "New York", None] * 100, None),
    ("empty", [None] * N, None),
    ("class", [f"{n % 12 * 10:03}" for n in ROWS], "categories"),
    ("ticket", [f"{'QX ' * (n % 4 == 0)}{31000 + n % 150}" for n in ROWS], "categories"),
    ("shopId", [n % 9 for n in ROWS], "categories"),
    ("zip", RANDOM.sample(range(10000, 99999), N), "categories"),
    ("tag_ids", [[n % 9, 4] for n in ROWS], "categories"),
    ("tags", [["a"], []] * 150, None),
    ("host", [f"10.0.0.{n % 9}" for n in ROWS], None),
    ("paid", [n % 9 for n in ROWS], None),
    ("when", days("%Y-%m-%d"), "dates"),
    ("when", days("%d %b %Y"), "dates"),
    ("when", days("%m/%d/%y"), "dates"),
    ("when", [DAY] * N, "dates"),
    ("created_at", [1_700_000_000 + n for n in ROWS], "dates"),
    ("order_date", [20240101 + n % 28 for n in ROWS], "dates"),
    ("wait", [dt.timedelta(seconds=3777 * n) for n in ROWS], None),
    ("amount", ["05", *map(str, RANDOM.sample(range(10**5), N - 1))], "numbers"),
    ("n", list(ROWS), "ignore"),
    ("n", RANDOM.sample(range(500, 500 + N), N), "ignore"),
    ("customer_id", RANDOM.sample(range(10**9), N), "ignore"),
    ("ref", [f"{RANDOM.getrandbits(64):x}" for _ in ROWS], "ignore"),
    ("note", [None] * 280 + [f"order {n} was late" for n in range(20)], "text"),
    ("note", ["".join(RANDOM.choices("今天我们这个东西", k=12)) for _ in ROWS], "text"),
    ("title", [f"Red{n} kettle" for n in ROWS], "text"),
]


@pytest.mark.parametrize("form", [pd.DataFrame, list], ids=["frame", "records"])
@pytest.mark.parametrize(("name", "cells", "role"), COLUMNS, ids=range(len(COLUMNS)))
def test_what_a_column_is(form, name, cells, role):
    sample = form([{name: cell, "x": n % 2} for n, cell in enumerate(cells)])
    features = Features.infer(sample)
    assert role_of(features, name) == role
    assert features.fold_categories
    y = np.arange(N) % 2
    assert AdaptivePerceptron(features=features, max_iter=2).fit(sample, y).score(sample, y) > 0.95


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_nested_and_categorical_columns(library):
    frame = pd.DataFrame({"shop": pd.Categorical(["7", "8"] * 20)})
    frame["user"] = [{"id": n % 3, "since": "2024-01-02"} for n in range(40)]
    module = pytest.importorskip(library)
    convert = {"polars": "from_pandas", "pyarrow": "table", "pandas": "DataFrame"}[library]
    features = Features.infer(getattr(module, convert)(frame))
    assert (set(features.categories), features.dates) == ({"shop", "user.id"}, ("user.since",))


def test_fields_inside_lists_and_flat_paths():
    sample = [{"u.id": n % 3, "items": [{"shop_id": n % 3, "at": "2024-01-01"}]} for n in ROWS]
    features = Features.infer(sample, ignore=["u"])
    assert (features.categories, features.dates) == (("u.id", "items.shop_id"), ("items.at",))


def test_a_short_run_of_numbers_or_the_only_feature_is_no_identifier():
    assert not Features.infer([{"age": n, "x": 1} for n in range(90)]).ignore
    assert Features.infer([{"Row": n, "x": 1} for n in range(90)]).ignore == ("Row",)
    assert not Features.infer([{"n": n} for n in ROWS]).ignore


def test_overrides():
    sample = [{"id": n, "a": n % 5, "b": f"0{n % 5}", "u": {"id": n}} for n in ROWS]
    features = Features.infer(sample, categories=["a"], ignore=["u"], fold_categories=False)
    assert features == Features(categories=["a", "b"], ignore=["u", "id"])
    assert Features.infer(sample, ignore=[]).ignore == ()
    assert "id" in Features.infer(sample, crosses=[("id", "a")]).categories


@pytest.mark.parametrize(
    ("cells", "message", "remedy"),
    [
        (["01/02/2024", "03/04/2024"], "date_order='dmy' or 'mdy'", {"date_order": "mdy"}),
        (["1", "2", "lots"], "'lots' is not a plain one", {"categories": ["a"]}),
        ([*map(str, range(60)), *["4k", "<5"] * 5], "'4k' is not a plain", {"categories": ["a"]}),
        (["1,234.5", "2"], "'1,234.5' is not a plain one", {"ignore": ["a"]}),
    ],
)
def test_doubts_are_errors_with_a_remedy(cells, message, remedy):
    sample = [{"a": cell} for cell in cells]
    with pytest.raises(ValueError, match=message):
        Features.infer(sample)
    model = AdaptivePerceptron(features=Features.infer(sample, **remedy))
    assert model.partial_fit(sample, range(len(sample))).n_seen_ == len(sample)


@pytest.mark.parametrize("sample", [np.eye(2), [], [["token"]]])
def test_a_sample_needs_names(sample):
    with pytest.raises(ValueError, match="a frame or a list of dicts"):
        Features.infer(sample)


@pytest.mark.parametrize("features", [None, Features(), Features(hash_bits=8)])
@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"total": [" " if n == 7 else str(n * 1.5) for n in range(2000)]}),
        pd.DataFrame({"total": ["n/a" if n == 7 else str(n % 200) for n in range(2000)]}),
        pd.DataFrame({"total": [str(n * 3) for n in range(2000)]}),
        [{"total": f"{n}.25"} for n in range(2000)],
    ],
    ids=["blank", "placeholder", "whole", "records"],
)
def test_fit_refuses_numbers_as_categories(features, X):
    model, y = AdaptivePerceptron(features=features, max_iter=1), np.arange(2000) % 2
    model.learn_one({"a": 1}, 0)
    with refused(model, r"Features\(numbers=\['total'\]\)"):
        model.fit(X, y)
    assert model.set_params(features=Features(numbers="total")).fit(X, y).n_features_in_ <= 2
    assert model.set_params(features=Features(categories="total")).fit(X, y).n_features_in_ >= 200


@pytest.mark.parametrize(
    "X",
    [
        [{"user": str(n)} for n in range(2000)],
        pd.DataFrame({"zip": [f"{n:05}" for n in range(2000)]}),
        pd.DataFrame({"band": pd.Categorical([n / 2 for n in range(2000)])}),
    ],
    ids=["ids", "padded", "categorical"],
)
def test_fit_takes_codes(X):
    assert AdaptivePerceptron(max_iter=1).fit(X, np.arange(2000) % 2).n_features_in_ == 2000
