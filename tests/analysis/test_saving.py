import datetime as dt
import random
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import simkit as sk
from simkit.analysis import SCOPES, storage
from tests.analysis.random_factories import random_factory
from tests.analysis.random_models import random_model
from tests.analysis.shops import assert_row, run_line

FORMAT_1 = Path(__file__).with_name("format_1")


@pytest.fixture
def result():
    return run_line([0, 0, 0], sk.Queue("Line"), sk.Process("Desk", time=4), attributes={"kind": sk.Cycle(["a", "b"])})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.parquet"


@pytest.mark.parametrize("build", [random_model, random_factory])
@pytest.mark.parametrize("seed", range(8))
def test_a_result_comes_back_whole(build, seed, path):
    result = sk.run(build(seed), seed=seed, replication=2)
    result.save(path)
    again = sk.load(path)
    assert (again.blueprint, again.end, again.seed, again.replication) == (result.blueprint, result.end, seed, 2)
    assert again.entities.equals(result.entities)
    assert again.trace().equals(result.trace())
    for of in SCOPES:
        assert again.intervals(7, of=of, by="kind").equals(result.intervals(7, of=of, by="kind"))


def test_a_file_of_version_1_still_opens():
    """Three callers at 0, 1 and 5, of whom the second hangs up at 4. The others take 10 minutes of the one agent."""
    result = sk.load(FORMAT_1 / "calls.parquet")
    assert (result.blueprint.name, result.seed, result.end) == ("Calls", 7, 40)
    assert result.entities["time"].tolist() == [10, 3, 15]
    assert result.entities["note"].tolist() == [("a", 1), None, pd.Timestamp("2024-03-01 06:00")]
    assert_row(result.summary(of="group").loc["Centre"], reneged=1, lost=1, mean_time=12.5)
    assert_row(result.summary(of="resource").loc["Agents"], utilization=0.5)
    assert result.intervals(20, of="system")["clock"].tolist() == ["2024-03-01 06:00", "2024-03-01 06:20"]


def test_a_file_of_version_1_gives_the_figures_that_it_gave(path):
    expected = pd.read_csv(FORMAT_1 / "works.csv", index_col=["of", "name", "kind"])
    result = sk.load(FORMAT_1 / "works.parquet")
    result.save(path)
    for each in (result, sk.load(path)):
        tables = {of: each.summary(of, by="kind", within=4) for of in expected.index.unique("of")}
        pd.testing.assert_frame_equal(pd.concat(tables, names=["of"])[expected.columns], expected, check_dtype=False)
        assert each.entities["size"].tolist()[:2] == [(1, 2), None]
        assert set(each.trace()["event"]) >= {"merge", "slot", "take", "break"}


def test_a_description_past_the_limit_of_parquets_metadata_comes_back(path):
    about = {"name": "x" * 80_000_000}
    storage.write(path, "test", about, {})
    assert storage.read(path).about == about


@pytest.mark.parametrize(
    "values",
    [
        [],
        ["=1+1", "", "é"],
        ["\udc80"],
        [2**70, 1],
        [True, 1, 1.0, "1", None, float("nan"), float("inf")],
        [(1, ("a", None)), [1, 2], {"tuple": (3,), 4: 5}, {1}, frozenset({2}), b"\xff", 1j],
        [Decimal("1.10"), Fraction(1, 3), pd.NaT, pd.NA],
        [pd.Timestamp("2024-10-27 01:30:00.000000001", tz="Europe/Paris"), pd.Timestamp("2024-03-01")],
        [dt.datetime(2024, 3, 1, 6), dt.date(2024, 3, 1), dt.time(6, 30), dt.timedelta(-1, 5), pd.Timedelta("90s")],
    ],
)
def test_odd_values_come_back_as_they_were(values, path):
    storage.write(path, "test", {}, {"values": values})
    assert repr(storage.read(path).columns["values"]) == repr(values)


def test_numpy_scalars_come_back_as_python_values(path):
    storage.write(path, "test", {}, {"values": [np.int64(1), np.str_("a"), np.datetime64("2024-03-01T06:00:00.0")]})
    assert storage.read(path).columns["values"] == [1, "a", pd.Timestamp("2024-03-01 06:00")]


def test_any_other_object_is_saved_as_text_with_a_warning(path):
    with pytest.warns(UserWarning, match="type range are saved as their text"):
        storage.write(path, "test", {}, {"values": [range(3)]})
    assert storage.read(path).columns["values"] == ["range(0, 3)"]


def test_long_and_short_columns_share_a_file(path):
    storage.write(path, "test", {}, {"long": np.arange(1_200_000), "short": np.array([True])})
    columns = storage.read(path).columns
    assert np.array_equal(columns["long"], np.arange(1_200_000))
    assert columns["short"].tolist() == [True]


def test_a_failed_save_leaves_the_earlier_file(result, path, monkeypatch):
    def fill_the_disk(table, file, **options):
        file.write(b"PAR1")
        raise OSError(28, "No space left on device")

    result.save(path)
    before = path.read_bytes()
    monkeypatch.setattr(pq, "write_table", fill_the_disk)
    with pytest.raises(sk.InputError, match="No space left"):
        result.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_saving_replaces_only_what_simkit_saved(result, path, tmp_path):
    (tmp_path / "model.py").write_text("precious")
    pd.DataFrame({"a": [1]}).to_parquet(path)
    for name, words in ((".", "a folder"), ("model.py", "did not write"), (path.name, "did not write")):
        with pytest.raises(sk.InputError, match=words):
            result.save(tmp_path / name)
    assert (tmp_path / "model.py").read_text() == "precious"
    for _ in range(2):
        result.save(tmp_path / "new" / "run")
    assert sk.load(tmp_path / "new" / "run").end == 100


def test_a_file_that_cannot_be_loaded_says_why(result, path, monkeypatch):
    with pytest.raises(sk.InputError, match="No such file"):
        sk.load(path)
    pd.DataFrame({"a": [1]}).to_parquet(path)
    with pytest.raises(sk.InputError, match="not one that simkit saved"):
        sk.load(path)
    path.write_text("time,count\n")
    with pytest.raises(sk.InputError, match="damaged, or is not a file that simkit saved"):
        sk.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT", 3)
        result.save(path)
    with pytest.raises(sk.InputError, match="newer simkit, in format version 3"):
        sk.load(path)


def test_damage_never_gives_other_figures(result, path):
    result.save(path)
    whole, chance, refused = path.read_bytes(), random.Random(0), 0
    for _ in range(100):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
        path.write_bytes(damaged)
        try:
            again = sk.load(path)
        except sk.InputError:
            refused += 1
        else:
            assert again.summary(by="kind").equals(result.summary(by="kind"))
    assert refused
    path.write_bytes(whole[:-100])
    with pytest.raises(sk.InputError, match="damaged"):
        sk.load(path)
