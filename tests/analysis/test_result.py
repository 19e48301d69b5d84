import gc
import pickle
import weakref
from math import nan

import pandas as pd
import pytest

import simkit as sk
from simkit.analysis import messages
from tests.analysis.shops import assert_row, run_line


@pytest.fixture
def result():
    steps = sk.Bag("Lot", time=1, capacity=2), sk.Process("Desk", time=5)
    return run_line([0, 0], *steps, duration=8, start="06:00", attributes={"kind": sk.Cycle(["a", "b"])})


def test_entities(result):
    table = result.entities
    assert table.index.name == "entity"
    assert table.columns.tolist() == ["source", "created", "exit", "exited", "time", "warmup", "counted", "kind"]
    assert table.loc[0].tolist() == ["In", 0, "Out", 6, 6, False, True, "a"]
    assert table.loc[1].isna().tolist() == [False, False, True, True, True, False, False, False]


def test_visits(result):
    expected = [
        (0, "In", 0.0, 0.0, 0.0, nan),
        (0, "Lot", 0, 1, 1, 0),
        (0, "Desk", 1, 6, 6, nan),
        (0, "Out", 6, 6, 6, nan),
        (1, "In", 0, 0, 0, nan),
        (1, "Lot", 0, 1, 6, 1),
        (1, "Desk", 6, nan, nan, nan),
    ]
    columns = ["entity", "component", "entered", "ready", "left", "slot"]
    pd.testing.assert_frame_equal(result.visits, pd.DataFrame(expected, columns=columns))


def test_trace(result):
    trace = result.trace(entity=1)
    assert trace["message"].tolist() == [
        "Entity 1 arrives at In",
        "Entity 1 moves from In to Lot",
        "Entity 1 takes slot 1 in Lot",
        "Entity 1 is ready to leave Lot",
        "Entity 1 moves from Lot to Desk",
    ]
    assert trace.iloc[-1].tolist()[:-1] == [6, "06:06", 1, "enter", "Desk", "Lot"]
    assert messages(result, [7, 2]) == result.trace()["message"][[7, 2]].tolist()


def test_an_entity_of_the_users_own_code_comes_and_goes_by_components():
    def driver(sim):
        yield sim.env.timeout(1)
        yield sim["Lot"].put(sim.entity(kind="vip"))
        yield sim["Lot"].get()

    lot, model = sk.Bag("Lot", time=3, capacity=1), sk.Model("Valet", duration=10)
    model.connect(None, lot)
    model.route(lot, None)
    model.background(driver)
    result = sk.run(model)
    assert result.entities.loc[0].tolist() == ["Lot", 1, "Lot", 4, 3, False, True, "vip"]
    assert result.visits["component"].tolist() == result.summary().index.tolist() == ["Lot"]
    assert_row(result.summary(of="system").loc["System"], left=1, remaining=0, mean_time=3)


def test_a_cancelled_put_is_reneging():
    def driver(sim, tries):
        entity = sim.entity()
        for _ in range(tries):
            with sim["Desk"].put(entity) as turn:
                yield turn | sim.env.timeout(3)
            if turn.triggered:
                return

    desk, model = sk.Process("Desk", time=5), sk.Model("Shop", duration=20)
    model.connect(None, desk, sk.Exit("Out"))
    for tries in (1, 1, 2):
        model.background(lambda sim, tries=tries: (yield from driver(sim, tries)))
    result = sk.run(model)
    assert result.entities["source"].fillna("").tolist() == ["Desk", "", "Desk"]
    assert result.stays("system", by="outcome")["outcome"].tolist() == ["served", "reneged", "served"]
    assert_row(result.summary(of="system").loc["System"], left=3, reneged=2, min_time=5, max_time=10)
    assert result.trace(entity=1)["message"].iloc[-1] == "Entity 1 is withdrawn by the model's own code"


def test_a_model_without_resources_has_an_empty_table_of_them(result):
    table = result.intervals(2, of="resource", by="kind")
    assert table.empty
    assert table.index.names == ["name", "kind", "start"]


def test_changing_a_table_changes_nothing_else(result):
    for get in (lambda: result.entities, lambda: result.visits, result.summary, result.stays, result.trace):
        before, table = get().copy(), get()
        table.loc[:, table.select_dtypes("number").columns] = -1
        table["extra"] = 0
        assert get().equals(before)
    with pytest.raises(ValueError, match="read-only"):
        result.measure().values[:] = 0


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda r: r.summary(of="groups"), "'component', 'group', 'resource', 'system'"),
        (lambda r: r.stays(of=None), "'component', 'group'"),
        (lambda r: r.summary(by="colour"), "'kind', 'source', 'exit', 'outcome'"),
        (lambda r: r.summary(by=["kind", "kind"]), "twice"),
        (lambda r: r.summary(when="began"), "'left', 'entered'"),
        (lambda r: r.summary(within="soon"), "not a length of time"),
        (lambda r: r.intervals(0), "above 0"),
        (lambda r: r.intervals(-1), "0 or more"),
        (lambda r: r.intervals(None), "needs a length"),
        (lambda r: r.intervals(1e-9), "sk.limits.rows"),
        (lambda r: r.intervals(1e-320), "sk.limits.rows"),
        (lambda r: r.trace(entity=2), "0 to 1"),
    ],
)
def test_a_bad_argument_is_refused_with_the_choices(result, ask, words):
    with pytest.raises(sk.ModelError, match=words):
        ask(result)


def test_a_split_counts_towards_the_limit_on_rows(result, monkeypatch):
    monkeypatch.setattr(sk.limits, "rows", 32)
    assert len(result.intervals(1)) == 32
    with pytest.raises(sk.ModelError, match="fewer classes"):
        result.intervals(1, by="kind")


def test_names_stay_text_in_a_notebook():
    model = sk.Model("<i>Shop</i>", duration=5)
    model.connect(sk.Arrivals("<script>", times=[0]), sk.Exit("Out"))
    result = sk.run(model, seed=3)
    assert repr(result) == "<Result of '<i>Shop</i>': 1 entity in 5 min, seed 3>"
    html = result._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
    assert "<i>" not in html


def test_a_result_can_be_sent_to_another_process(result):
    table = result.summary(by="kind")
    assert pickle.loads(pickle.dumps(result)).summary(by="kind").equals(table)


def test_a_dropped_result_frees_its_memory_at_once():
    result = run_line([0], sk.Process("Desk", time=1), attributes={"kind": "a"})
    gc.disable()
    try:
        for of in ("component", "group", "resource", "system"):
            result.intervals(10, of=of, by="kind")
        result.trace()
        arrays = [weakref.ref(result._analysis.history), weakref.ref(result.log.time)]
        del result
        assert [array() for array in arrays] == [None, None]
    finally:
        gc.enable()


@pytest.mark.parametrize("carried_for", [10, 50, 90])
def test_a_carried_entity_stays_in_the_system(carried_for):
    def porter(sim):
        while True:
            entity = yield sim["Ward"].get(keep=True)
            sim.env.process(carry(sim, entity))

    def carry(sim, entity):
        yield sim.env.timeout(carried_for)
        yield sim["Scan"].put(entity)

    model, ward = sk.Model("Porters", duration=100), sk.Queue("Ward")
    model.connect(sk.Arrivals("In", gap=2), ward)
    model.route(ward, None)
    model.connect(None, sk.Process("Scan", time=1), sk.Exit("Out"))
    model.background(porter)
    result = sk.run(model)
    assert_row(result.summary("system").loc["System"], mean_time=carried_for + 1, remaining=carried_for / 2)
