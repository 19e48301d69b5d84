"""The manual is true: its examples run, its links lead somewhere, and its reference covers every public name."""

import doctest
import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import matplotlib
import pytest

import simkit as sk

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
CODE_SPAN = re.compile(r"`([^`]+)`")
LINK = re.compile(r"""\]\(([^)\s]+)[^)]*\)|(?:src|href)="([^"]+)\"""")


def each_page(keep=lambda text: True):
    pages = [page for page in PAGES if keep(page.read_text(encoding="utf-8"))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(ROOT).as_posix())


def run_examples(page):
    """Run a page's Python blocks in order, in one namespace, as if they were typed into a script."""
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in FENCE.finditer(text):
        if block[1] != "python":
            continue
        source, lines_before = block[2], text.count("\n", 0, block.start(2))
        if source.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), lines_before)
            test.globs, complaints = namespace, []
            runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
            if runner.run(test, out=complaints.append, clear_globs=False).failed:
                pytest.fail("".join(complaints), pytrace=False)
        else:
            # The padding makes a traceback give the line of the page.
            exec(compile("\n" * lines_before + source, str(page), "exec"), namespace)


def anchors(page):
    """The fragments that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)$", FENCE.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    prose = CODE_SPAN.sub("", FENCE.sub("", page.read_text(encoding="utf-8")))
    broken = []
    for link in (markdown or html for markdown, html in LINK.findall(prose)):
        address = urlsplit(link)
        target = page.parent / unquote(address.path) if address.path else page
        if address.scheme:
            continue
        if not target.exists() or (address.fragment and address.fragment not in anchors(target)):
            broken.append(link)
    return broken


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """Where a reader stands: in an empty folder with a copy of models/, and no screen."""
    matplotlib.use("Agg")
    shutil.copytree(ROOT / "models", tmp_path / "models", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for limit in type(sk.limits).__slots__:
        monkeypatch.setattr(sk.limits, limit, getattr(sk.limits, limit))
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if str(tmp_path) in repr(sys.modules[name]) or name == "models":
            del sys.modules[name]
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@each_page(lambda text: "```python" in text)
def test_examples_run(page, reader):
    run_examples(page)


@each_page()
def test_links_and_images_resolve(page):
    assert broken_links(page) == []


def test_reference_covers_every_public_name():
    text = "\n".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs" / "reference").glob("*.md"))
    code = " ".join([*(source for _, source in FENCE.findall(text)), *CODE_SPAN.findall(FENCE.sub("", text))])
    public = {name for name in sk.__all__ if not name.startswith("_") and name != "plot"}
    public |= {name for name, value in vars(sk.plot).items() if inspect.isfunction(value)}
    assert sorted(public - set(re.findall(r"\w+", code))) == []


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="only Git can tell the shipped models from a user's own")
def test_gallery_shows_every_shipped_model():
    shipped = subprocess.check_output(["git", "ls-files", "models/*.py"], cwd=ROOT, text=True).splitlines()
    gallery = (ROOT / "docs" / "gallery.md").read_text(encoding="utf-8")
    listed = re.findall(r"\]\(\.\./models/(\w+)\.py\)", gallery)
    assert listed == re.findall(r"\]\(images/gallery/(\w+)\.png\)", gallery)
    assert set(listed) == {Path(file).stem for file in shipped}


def test_a_wrong_figure_fails_its_page(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nwait = 4\n```\n\n```python\n>>> wait\n5\n```\n")
    with pytest.raises(pytest.fail.Exception, match="line 6"):
        run_examples(page)


def test_missing_files_and_headings_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `top`\n[a](#the-top) [b](page.md#end) ![c](gone.png) [d](https://example.org) `e[f](g)`\n")
    assert broken_links(page) == ["page.md#end", "gone.png"]
