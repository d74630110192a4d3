"""Model files of every format version still open."""

import json
from pathlib import Path

import pytest

import winnowkit
from tests.support import assert_close, loaded, saved, scores
from winnowkit._registry import LEARNERS

FILES = sorted(Path(__file__).parent.glob("v*/*.npz"))


def test_every_learner_has_a_file():
    assert LEARNERS.keys() <= {path.stem for path in FILES}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_it_scores_as_it_did_and_goes_on_learning(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    model, examples = winnowkit.load(path), expected["examples"]
    for opened in (model, loaded(saved(model))):
        assert_close(scores(opened, examples), expected["scores"])
    if hasattr(model, "partial_fit"):
        n_seen = model.n_seen_
        assert model.partial_fit(examples, model.predict(examples)).n_seen_ == n_seen + len(
            examples
        )
