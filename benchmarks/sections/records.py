"""
Raw events, tables and text, beside features and pipelines that were built by hand. Our learners
are at their defaults. A peer with several settings is credited with the best on the test rows.

- Events are nested JSON, with `categories`, `dates` and one cross. The hand encoder knows that the
  amounts matter through their logarithms. Vowpal Wabbit gets its features, crosses them itself
  with `-q`, and tries three learning rates. Timed events are decoded afresh for every round.
- Tables go through `winnowkit train`, with only `--label`, and `winnowkit evaluate`. The pipeline
  drops identifiers, imputes, scales and one-hot encodes, and cross-validates its linear model.
  For ames it takes logarithms of the numbers and the price.
- One letter in twenty is mistyped. A Reuters text is eight words drawn from a story that has one
  topic. The peer is tf-idf of runs of 2 to 4 characters, across or within words, and `LinearSVC`
  at three values of C.
"""

import contextlib
import io
import json
import lzma
import random
import string
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from river import linear_model
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, KFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from benchmarks import vowpal
from benchmarks.clicks import as_logged, clicks, hand_encoded, impressions
from benchmarks.data import GENERATED, chosen, data_directory, load
from benchmarks.progressive import predictions
from benchmarks.report import markdown_table, skipped_for_lack_of_data, speed_table, verdict
from benchmarks.timing import Comparison, Peer, Timer, calls, compare, fastest, time_calls
from winnowkit import AdaptivePerceptron, Features, cli

_OURS = AdaptivePerceptron.__name__
_EVENTS, _TIMED, _TABLE_SPLITS, _TEXT_SPLITS = 100_000, 2000, 5, 3
_RAW = Features(
    categories=["visitor.id", "ad.campaign"], dates=["at"], crosses=[("ad.campaign", "page.slot")]
)
_LABELS = {"ames": "SalePrice", "bank": "y", "telco": "Churn", "wine-quality": "quality"}
_MARGINS = {"accuracy": 0.01, "r2": 0.02}
_HEADER = ("Data", "Measure", "Ours", "scikit-learn", "Difference", "At least", "Met")


def run() -> Iterator[str]:
    if data_directory() is None:
        yield skipped_for_lack_of_data("all but the generated events")
    if chosen(GENERATED):
        yield from _events()
    if names := chosen(*_LABELS):
        title = f"Tables: the mean of {_TABLE_SPLITS} splits, a quarter held out"
        yield markdown_table(title, _HEADER, map(_table, names))
    if names := chosen("sms-spam", "reuters21578"):
        rows, speeds = zip(*map(_short_text, names), strict=True)
        title = f"Short text with typos: the mean of {_TEXT_SPLITS} splits, a quarter held out"
        yield markdown_table(title, _HEADER, rows)
        yield speed_table("One message to a label", speeds)


def _events() -> Iterator[str]:
    flat, scores = impressions(_EVENTS)
    events, (labels, _) = list(as_logged(flat)), clicks(scores, 0.02)
    encoded = [*map(hand_encoded, events)]
    model = AdaptivePerceptron(features=_RAW, classes=[0, 1])
    ours = _progressive_loss(model, events, labels)
    by_hand = _progressive_loss(AdaptivePerceptron(classes=[0, 1]), encoded, labels)
    lines, signs = [*map(_in_namespaces, encoded)], [2 * label - 1 for label in labels]
    settings = [f"{vowpal.LOGISTIC} -q cs -l {rate}" for rate in (0.15, 0.25, 0.5)]
    vw = min(
        log_loss(labels[1:], vowpal.progressive_predictions(options, lines, signs)[1:])
        for options in settings
    )
    rows = [
        (name, f"{ours:.5f}", f"{loss:.5f}", f"{ours / loss:.2%}", target, verdict(met))
        for name, loss, target, met in [
            (f"{_OURS}, hand-encoded", by_hand, "at most 101%", ours <= 1.01 * by_hand),
            ("Vowpal Wabbit", vw, "below 100%", ours < vw),
        ]
    ]
    title = f"Progressive log loss on {_EVENTS:,} raw events, 2% of them clicks"
    yield markdown_table(title, ("Peer", "Our loss", "Its loss", "Ratio", "Target", "Met"), rows)

    river = linear_model.LogisticRegression()
    for features, label in zip(encoded, labels, strict=True):
        river.learn_one(features, bool(label))
    texts = [*map(json.dumps, events[-_TIMED:])]

    def on_fresh_events(predict: Callable[[Any], object]) -> Timer:
        """A string that has been used before remembers its hash, as a server's would not."""
        return lambda: time_calls(predict, [*map(json.loads, texts)])

    behind_encoder = on_fresh_events(lambda event: river.predict_proba_one(hand_encoded(event)))
    speeds = compare(
        "predict_proba_one",
        {_OURS: on_fresh_events(model.predict_proba_one)},
        Peer("json.loads", calls(json.loads, texts), 2),
        Peer("The hand encoder and River's LogisticRegression", behind_encoder, 5),
    )
    yield speed_table("A raw event to a probability", speeds)


def _progressive_loss(model: Any, events: Sequence[Any], labels: Sequence[int]) -> float:
    """The first event is left out: there is nothing to predict it from."""
    chances = predictions(model.predict_proba_one, model.learn_one, events, labels)
    return log_loss(labels[1:], [chance[1] for chance in chances[1:]])


def _in_namespaces(features: Mapping[str, float]) -> str:
    spaces: dict[str, dict[str, float]] = {"other": {}, "campaign": {}, "slot": {}}
    for name, value in features.items():
        if (field := name.partition("=")[0]) != "cross":
            spaces.get(field, spaces["other"])[name] = value
    return " ".join(vowpal.as_line(space, name) for name, space in spaces.items())


def _table(name: str) -> Sequence[str]:
    packed = Path(data_directory() or "", "tables", f"{name}.csv.xz")
    header, *lines = lzma.decompress(packed.read_bytes()).splitlines()
    X, y = pd.DataFrame(load(name).X_train), np.array(load(name).y_train)
    X = X.astype({"MS SubClass": str}) if name == "ames" else X  # A code, though in digits.
    measure, scores = "r2" if name == "ames" else "accuracy", []
    with tempfile.TemporaryDirectory() as directory:
        train, test, model = (Path(directory, file) for file in ("train.csv", "test.csv", "model"))
        for seed in range(_TABLE_SPLITS):
            seen, held = train_test_split(range(len(lines)), random_state=seed)
            for path, rows in [(train, seen), (test, held)]:
                path.write_bytes(b"\n".join([header, *(lines[i] for i in rows)]))
            _command("train", train, "--model", model, "--label", _LABELS[name], "--quiet")
            report = json.loads(_command("evaluate", test, "--model", model, "--json"))
            peer = _pipeline(measure).fit(X.iloc[seen], y[seen])
            scores.append((report[measure], peer.score(X.iloc[held], y[held])))
    return _row(name, measure, *np.mean(scores, axis=0))


def _command(*arguments: object) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        if status := cli.main([*map(str, arguments)]):
            raise RuntimeError(f"winnowkit {arguments[0]} ended with status {status}")
    return output.getvalue()


def _pipeline(measure: str) -> Any:
    unskew = FunctionTransformer(np.log1p if measure == "r2" else None)
    numbers = make_pipeline(
        unskew, SimpleImputer(strategy="median", add_indicator=True), StandardScaler()
    )
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
        sparse_threshold=0,
    )
    if measure == "r2":
        ridge = make_pipeline(columns, RidgeCV(np.logspace(-2, 4, 25)))
        return TransformedTargetRegressor(ridge, func=np.log, inverse_func=np.exp)
    logistic = LogisticRegression(solver="newton-cholesky")
    # Not stratified: the rarest wine quality has fewer rows than there are folds.
    return make_pipeline(columns, GridSearchCV(logistic, {"C": np.logspace(-2, 2, 5)}, cv=KFold(5)))


def _short_text(name: str) -> tuple[Sequence[str], Comparison]:
    rng = random.Random(0)
    texts, labels = load(name)[:2] if name == "sms-spam" else _story_words(rng)
    texts = [_mistyped(text, rng) for text in texts]
    ours, theirs = [], []
    for seed in range(_TEXT_SPLITS):
        X, X_test, y, y_test = train_test_split(texts, labels, random_state=seed)
        records, held = ([{"text": text} for text in part] for part in (X, X_test))
        model = AdaptivePerceptron(features=Features(text=["text"], char_ngrams=(2, 4)))
        ours.append(model.fit(records, y).score(held, y_test))
        pipelines = []
        for analyzer in ("char", "char_wb"):
            tfidf = TfidfVectorizer(analyzer=analyzer, ngram_range=(2, 4), sublinear_tf=True)
            Z, Z_test = tfidf.fit_transform(X), tfidf.transform(X_test)
            svms = [LinearSVC(C=C, random_state=0).fit(Z, y) for C in (0.3, 1, 3)]
            theirs.append([svm.score(Z_test, y_test) for svm in svms])
            pipelines.append(make_pipeline(tfidf, svms[1]))
    best = np.reshape(theirs, (_TEXT_SPLITS, -1)).mean(axis=0).max()
    peer = fastest([calls(each.predict, [[text] for text in X_test[:100]]) for each in pipelines])
    work = f"{name}, {len(set(labels))} classes"
    timer = calls(model.predict_one, held[:100])
    [speed] = compare(work, {_OURS: timer}, Peer("tf-idf and LinearSVC", peer, 50))
    return _row(work, "accuracy", np.mean(ours), best), speed


def _story_words(rng: random.Random) -> tuple[list[str], list[int]]:
    """Take up to 200 stories of each topic that has at least 30, so that no topic dominates."""
    X, Y = load("reuters21578")[:2]
    words = Path(data_directory() or "", "reuters21578", "vocab.txt").read_text("utf-8").split()
    texts, labels = [], []
    for topic, is_about in enumerate(Y.T):
        stories = np.flatnonzero(is_about & (Y.sum(axis=1) == 1) & (X.getnnz(axis=1) > 0))
        for story in X[stories[:200]] if len(stories) >= 30 else []:
            texts.append(" ".join(words[i] for i in rng.choices(story.indices, story.data, k=8)))
            labels.append(topic)
    return texts, labels


def _mistyped(text: str, rng: random.Random) -> str:
    """A mistyped letter is dropped, doubled or replaced."""
    return "".join(
        rng.choice(["", 2 * letter, rng.choice(string.ascii_lowercase)])
        if letter.isalpha() and rng.random() < 0.05
        else letter
        for letter in text
    )


def _row(name: str, measure: str, ours: float, peer: float) -> Sequence[str]:
    figures = (f"{ours:.4f}", f"{peer:.4f}", f"{ours - peer:+.4f}", f"{-_MARGINS[measure]}")
    return name, measure, *figures, verdict(ours >= peer - _MARGINS[measure])
