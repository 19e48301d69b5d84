"""On a Dask cluster each search gives the answer that it gives here, shows its progress, and survives Ctrl-C."""

import itertools
import signal
from functools import partial

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from tqdm import tqdm

import simkit as sk

SHIFTS = {"early": sk.Shift("08:00", "2h"), "late": sk.Shift("09:00", "2h"), "day": sk.Shift("08:00", "3h")}
GOAL = sk.Measure("Line", "share_within", within="1min").at_least(0.8, every="1h")
BUSY = sk.Measure("Agents", "mean_count")
SEEN = pd.Series({"08:00": 1.3, "09:00": 3.2, "10:00": 2.1})


def searches():
    """Made in a function, as in a notebook, so that the workers cannot import the model."""

    def centre(agents=5, talk=4.0):
        model = sk.Model("Centre", duration="3h", start="08:00", drain=True)
        calls = sk.Arrivals("Calls", rate=sk.Schedule.blocks([20, 50, 30], every="1h"), per="1h")
        work = sk.Process("Agents", time=lambda call, sim: sim.rng("talk").exponential(talk), capacity=agents)
        model.connect(calls, sk.Queue("Line"), work, sk.Exit("Out"))
        return model

    cost = sk.Cost({"Agents": 20, "Line": 30}, per="1h")
    return {
        "optimize": partial(sk.optimize, centre, {"agents": range(1, 12)}, minimize=cost, max_runs=100),
        "roster": partial(sk.roster, centre, {"agents": 20}, shifts=SHIFTS, goals=GOAL, max_runs=500),
        "sensitivity": partial(sk.sensitivity, centre, {"talk": (3.0, 5.0), "agents": (4, 6)}, cost, replications=40),
        "calibrate": partial(sk.calibrate, centre, {"talk": (2.0, 8.0)}, BUSY, observed=SEEN, every="1h", max_runs=100),
    }


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(params=searches())
def search(request):
    return searches()[request.param]


def test_the_answer_is_the_same_as_here_and_the_bar_counts_every_run(search, client, monkeypatch, capsys):
    here, counted, update = search(jobs=1, progress=False), [], tqdm.update
    monkeypatch.setattr(tqdm, "update", lambda bar, runs: (counted.append(runs), update(bar, runs)))
    there = search(client=client, progress=True)
    assert there.answer == here.answer
    pd.testing.assert_frame_equal(there.table, here.table, check_exact=True)
    assert sum(counted) == getattr(there, "runs_used", 5 * 40) and len(counted) > 1
    assert " runs" in capsys.readouterr().err


def test_ctrl_c_keeps_what_was_found_and_leaves_the_cluster_fit_for_more(search, client, monkeypatch, request):
    runs = itertools.count(1)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def update(bar, finished):
        if 60 in [next(runs) for _ in range(finished)]:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(tqdm, "update", update)
    with pytest.raises(KeyboardInterrupt, match="interrupted") as stop:
        search(client=client)
    assert len(stop.value.found.brief()) and stop.value.found.plot().get_title()
    assert searches()["sensitivity"](client=client, replications=2).experiment.complete
