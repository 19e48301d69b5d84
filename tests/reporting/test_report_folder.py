"""A report replaces the last one whole or not at all, and spares the user's own files."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from xlsxwriter import Workbook

import simkit as sk
from simkit.reporting.report.folder import LOCK, MANIFEST, FileNames, replacing


def write(directory, files):
    with replacing(directory) as draft:
        for name, text in files.items():
            draft.path(name).write_text(text)


def contents(directory):
    paths = (path for path in directory.rglob("*") if path.is_file() and path.name not in (MANIFEST, LOCK))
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
    assert set(os.listdir(tmp_path)) - {LOCK} == {MANIFEST, "notes.txt", "plots", "report.html"}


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


@pytest.mark.filterwarnings("error")
def test_of_reports_written_at_once_one_stands_whole(tmp_path):
    reports = [{f"plots/{each}.png": str(number) for each in range(number, number + 20)} for number in range(12)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda files: write(tmp_path / "report", files), reports))
    assert contents(tmp_path / "report") in reports


@pytest.mark.skipif(os.name != "posix", reason="reads the rights of a folder")
def test_a_draft_has_the_rights_of_any_new_folder(tmp_path):
    (tmp_path / "plain").mkdir()
    with replacing(tmp_path / "report") as draft:
        assert draft.root.parent.stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize("save", [lambda path: path.write_text(""), lambda path: Workbook(path).close()])
def test_a_failed_write_names_the_folder_and_keeps_the_old_report(tmp_path, save):
    write(tmp_path, OLD)
    with pytest.raises(sk.InputError, match="Cannot write a report in") as caught, replacing(tmp_path) as draft:
        save(draft.root / "absent" / "file")
    assert str(tmp_path) in str(caught.value)
    assert contents(tmp_path) == OLD
