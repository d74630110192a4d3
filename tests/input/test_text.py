"""The tokeniser gives the same words on every Python, in linear time."""

import json
import re
import sys
import unicodedata
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import ROOT, as_version_1
from winnowkit import Features, Perceptron

CODE_POINTS = [chr(code) for code in range(sys.maxunicode + 1)]


VECTORS = re.findall(
    r'^\| `(".*")` \| (\w*) *\| `(\[.*\])` \|$',
    (ROOT / "docs/model-format.md").read_text(encoding="utf-8"),
    re.MULTILINE,
)


def words(text, version=2, **options):
    model = Perceptron(features=Features(text=["t"], standardize=False, **options))
    model.learn_one({}, 0)
    model = as_version_1(model) if version == 1 else model
    model.learn_one({"t": text}, 0)
    return [name[2:] for name in model.feature_names_in_]


def folded(text):
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def test_the_format_page_has_vectors_and_they_hold():
    options = {"": {}, "words": {"ngrams": 2}, "characters": {"char_ngrams": (2, 3)}}
    assert len(VECTORS) >= 15
    for text, kind, tokens in VECTORS:
        assert words(json.loads(text), **options[kind]) == json.loads(tokens)


def test_version_1_has_no_emoji_and_no_signs():
    assert words("C++ \N{GRINNING FACE} c# x", version=1) == ["c", "x"]


@pytest.mark.parametrize(("version", "checksum"), [(1, 1716554609), (2, 1323073500)])
def test_every_character_is_read_as_in_unicode_14(version, checksum):
    text = " ".join(f"a{character}b" for character in CODE_POINTS)
    assert zlib.crc32("\n".join(words(text, version)).encode()) == checksum


@pytest.mark.skipif(unicodedata.unidata_version != "14.0.0", reason="needs Python 3.11's tables")
def test_the_table_is_pythons_own():
    def in_word(character):
        return character.isalnum() or unicodedata.category(character)[0] == "M"

    unchanged = [character for character in CODE_POINTS if folded(character) == character]
    found = set("".join(words(" ".join(f"0{character}" for character in unchanged), version=1)))
    assert found == set(filter(in_word, unchanged))


def test_characters_from_later_versions_separate_words():
    kawi, subscript, han = "\U00011f04", "\U0001e030", "\U00031350"
    assert words(f"a{kawi}b{subscript}c{han}d") == ["a", "b", "c", "d"]


MARKS = "\u0301\u0316\u0323\u0334\u0344\u0345\u034f\u0f73\u093e\uff9e"


@given(st.sampled_from("aéΩ"), st.text(MARKS, min_size=60, max_size=200))
def test_a_long_run_of_marks_is_normalised_as_a_short_one_is(letter, marks):
    assert words(f"{letter}{marks} x") == [folded(letter + marks), "x"]


def test_a_million_marks():
    """Sorting them as Python does would take a quarter of an hour."""
    assert words("x" + "\u0301\u0316" * 500_000) == ["x" + "\u0316" * 500_000 + "\u0301" * 500_000]
