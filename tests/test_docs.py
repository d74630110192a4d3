"""The examples in the README and the manual run, and its links lead somewhere."""

import doctest
import re
import runpy
from pathlib import Path

import pytest

from tests.support import skip_if_a_library_is_missing

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(python|pycon)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, runner = {"__name__": "__main__"}, doctest.DocTestRunner()
    for language, source in blocks(page):
        if language == "python":
            try:
                exec(source, names)
            except ModuleNotFoundError as error:
                skip_if_a_library_is_missing(str(error))
                raise
            continue
        test = doctest.DocTestParser().get_doctest(source, names, page.name, str(page), 0)
        report = []
        n_failed = runner.run(test, out=report.append, clear_globs=False).failed
        skip_if_a_library_is_missing("".join(report))
        assert not n_failed, "".join(report)
        names = test.globs


@pages
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_api_reference_matches_the_docstrings():
    for library in ("river", "dask", "matplotlib"):
        pytest.importorskip(library)
    rendered = runpy.run_path(str(ROOT / "docs/make_api.py"))["render"]()
    assert (ROOT / "docs/api.md").read_text("utf-8") == rendered, "run python docs/make_api.py"
