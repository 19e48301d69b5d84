"""A report replaces the last one whole or not at all, and spares the user's own files."""

import json
import os

import pytest

import simkit as sk
from simkit.reporting.report.folder import MANIFEST, FileNames, replacing


def write(directory, files):
    with replacing(directory) as draft:
        for name, text in files.items():
            draft.path(name).write_text(text)


def contents(directory):
    paths = (path for path in directory.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(directory).as_posix(): path.read_text() for path in paths}


OLD = {"report.html": "old", "plots/a.png": "old a", "tables/t.csv": "old t"}
NEW = {"report.html": "new", "plots/b.png": "new b"}


def test_stale_files_go_and_the_users_stay(tmp_path):
    write(tmp_path, OLD)
    mine = {"notes.txt": "mine", "plots/mine.png": "mine"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    write(tmp_path, NEW)
    assert contents(tmp_path) == NEW | mine
    assert sorted(os.listdir(tmp_path)) == [MANIFEST, "notes.txt", "plots", "report.html"]


def test_an_edited_file_is_the_users(tmp_path):
    write(tmp_path, OLD)
    (tmp_path / "report.html").write_text("edited")
    (tmp_path / "tables/t.csv").write_text("edited t")
    with pytest.warns(UserWarning, match=r"kept as report\.yours\.html"):
        write(tmp_path, NEW)
    assert contents(tmp_path) == NEW | {"report.yours.html": "edited", "tables/t.csv": "edited t"}


@pytest.mark.parametrize("done", [False, True], ids=["before a move", "just after a move"])
@pytest.mark.parametrize("step", range(7))
def test_ctrl_c_at_any_step_leaves_the_old_report(tmp_path, monkeypatch, step, done):
    write(tmp_path, OLD)
    manifest, steps, replace = (tmp_path / MANIFEST).read_text(), iter(range(100)), os.replace

    def interrupted(source, target):
        stop = next(steps) == step
        if done or not stop:
            replace(source, target)
        if stop:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, NEW)
    assert contents(tmp_path) == OLD
    assert (tmp_path / MANIFEST).read_text() == manifest


def test_a_failed_first_report_leaves_no_folder(tmp_path):
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "a" / "b"):
        raise ZeroDivisionError
    assert not os.listdir(tmp_path)


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(sk.InputError, match="Cannot write a report in"):
        write(tmp_path / "taken", NEW)
    assert contents(tmp_path) == {"taken": "mine"}


def test_a_manifest_cannot_reach_outside_its_folder(tmp_path):
    write(tmp_path / "report", OLD)
    (tmp_path / "outside").write_text("old")
    manifest = json.loads((tmp_path / "report" / MANIFEST).read_text())
    manifest["files"] |= dict.fromkeys(["../outside", str(tmp_path / "outside")], manifest["files"]["report.html"])
    (tmp_path / "report" / MANIFEST).write_text(json.dumps(manifest))
    write(tmp_path / "report", NEW)
    assert (tmp_path / "outside").read_text() == "old"


def test_file_names_are_safe_and_never_collide():
    names = FileNames()
    taken = [names.take(text) for text in ["../A/b", "a b", "A B", "a b 2", "?", "Zoë", "x" * 300]]
    assert taken == ["a-b", "a-b-2", "a-b-3", "a-b-2-2", "unnamed", "zoë", "x" * 50]
