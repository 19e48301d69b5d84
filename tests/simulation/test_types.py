"""A user's function that is annotated with `sk.Entity` and `sk.Sim` passes mypy on what the manual says they have."""

from pathlib import Path

from mypy import api

USE = """
import simkit as sk

def serve(entity: sk.Entity, sim: sk.Sim) -> float:
    entity["seen"] = entity.get("seen", 0) + 1
    sim.state.longest = len(entity.members) + entity.id + entity.priority
    assert "seen" in entity and sim.model.name and sim["Line"].count
    return sim.now - entity.created + sim.rng("serve").random()

def misuse(sim: sk.Sim) -> str:
    return sim.now
"""


def test_only_a_real_mistake_is_reported(tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    (tmp_path / "use.py").write_text(USE)
    report, _, _ = api.run([str(tmp_path / "use.py"), "--no-error-summary"])
    (line,) = report.splitlines()
    assert 'use.py:11: error: Incompatible return value type (got "float", expected "str")' in line
