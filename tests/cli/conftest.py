import tempfile
import textwrap
from pathlib import Path

import pytest
from typer.testing import CliRunner

from simkit.cli.commands import app

SHOP = '''\
"""A small shop."""
import simkit as sk
{top}
def build({parameters}):
    model = sk.Model({name}, duration=60)
    desk = sk.Process("Desk", time={time}, capacity={capacity})
    model.connect(sk.Arrivals("In", gap=10, attributes={{"kind": sk.Cycle(["a", "b"])}}), sk.Queue("Line"), desk)
    model.connect(desk, sk.Exit("Out"))
    return model
'''


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SIMKIT_TRACEBACK", raising=False)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))


@pytest.fixture
def simkit():
    """Runs a command in this process, and gives all that it printed."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, list(arguments), catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert "Traceback" not in result.output
        return result.output

    return run


@pytest.fixture
def write():
    def write(path, text):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(textwrap.dedent(text), encoding="utf-8")

    return write


@pytest.fixture
def shop(write):
    """Writes a model file. `top` is its line 3, and the desk is on line 6."""

    def shop(path="m.py", top="", parameters="desks=1", name='"Shop"', time="4", capacity="desks"):
        write(path, SHOP.format(top=top, parameters=parameters, name=name, time=time, capacity=capacity))

    return shop
