"""Installed outside the checkout, simkit takes a new model to a report.

Only simkit itself is installed: its libraries and its build back end are those of this environment, so nothing is
downloaded. These take about a minute together; `pytest -m "not install"` leaves them out.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir"]

BUILDING = {name: value for name, value in os.environ.items() if name != "SIMKIT_INTERPRETED"}

pytestmark = pytest.mark.install


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A copy of what a build reads."""
    folder = tmp_path / "source"
    shutil.copytree(ROOT / "simkit", folder / "simkit", ignore=shutil.ignore_patterns("__pycache__", "*.so", "*.pyd"))
    for name in ("pyproject.toml", "setup.py", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def wheel(source):
    call(*PIP, "wheel", *OFFLINE, "--wheel-dir", source.parent, source, env=BUILDING | {"CFLAGS": "-O0"})
    return next(source.parent.glob("simkit_des-*.whl"))


def git_url(source):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    outside = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    for arguments in (["init"], ["add", "."], ["commit", "-m", "All"]):
        call(*git, *arguments, cwd=source, env=outside)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize(("requirement", "kernel"), [(wheel, "compiled"), (git_url, "interpreted")])
def test_new_then_report(requirement, kernel, source, tmp_path):
    """The wheel is built with a C compiler, if there is one. The git URL is installed as on a machine with none."""
    installed, work = tmp_path / "installed", tmp_path / "work"
    kernel = kernel if shutil.which("cc") else "interpreted"
    no_compiler = BUILDING | {"CC": "no-such-compiler"}
    call(*PIP, "install", *OFFLINE, "--no-compile", "--target", installed, requirement(source), env=no_compiler)
    shutil.rmtree(source)
    work.mkdir()
    there = {"cwd": work, "env": BUILDING | {"PYTHONPATH": str(installed)}}
    assert call(sys.executable, "-c", "import simkit; print(simkit.__file__)", **there).startswith(str(installed))

    assert f"kernel {kernel}" in call(installed / "bin" / "simkit", "--version", **there)
    call(installed / "bin" / "simkit", "new", "m.py", **there)
    call(installed / "bin" / "simkit", "report", "m.py", **there)
    page = (work / "reports" / "m" / "report.html").read_text(encoding="utf-8")
    assert "Three desks" in page and "<iframe" in page
    assert (work / "reports" / "index.html").is_file()

    with (installed / "simkit" / "engine" / "heap.py").open("a") as edited:
        edited.write("EDITED = True\n")
    assert call(sys.executable, "-c", "from simkit.engine import heap; print(heap.EDITED)", **there) == "True\n"


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_names_a_python_that_is_too_old_and_leaves_nothing(tmp_path):
    for name in ("Makefile", "pyproject.toml", "setup.py"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.version_info = (3, 9, 0)")
    old = os.environ | {"PYTHONPATH": str(tmp_path), "MAKEFLAGS": ""}
    command = ["make", "report", f"PYTHON={sys.executable}"]
    done = subprocess.run(command, cwd=tmp_path, env=old, capture_output=True, text=True)
    assert done.returncode and "needs Python 3.11 or later" in done.stderr and "is 3.9" in done.stderr
    assert not (tmp_path / ".venv").exists()
