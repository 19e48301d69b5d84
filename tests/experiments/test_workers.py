import importlib
import os
import random
import signal
import subprocess
import sys
import threading
import time
import traceback

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from distributed import Client, LocalCluster, SchedulerPlugin

import simkit as sk
from simkit.experiments import connect, dispatch, payload, pools

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None}


def cluster_of(workers):
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0", "allowed_failures": 0}
    return LocalCluster(
        n_workers=workers, threads_per_worker=1, scheduler_kwargs=scheduler, silence_logs=50, **LOOPBACK
    )


@pytest.fixture(scope="module")
def client():
    with cluster_of(2) as cluster, connect(cluster.scheduler_address) as client:
        yield client


@pytest.fixture(params=["loky", "dask"])
def workers(request):
    return {"jobs": 2} if request.param == "loky" else {"client": request.getfixturevalue("client")}


@pytest.fixture(params=["here", "loky", "dask"])
def anywhere(request):
    if request.param == "dask":
        return {"client": request.getfixturevalue("client")}
    return {"jobs": 1 if request.param == "here" else 2}


@pytest.fixture
def troubled(station):
    """Makes a model whose service time calls `trouble` in replication 7."""

    def build(trouble):
        return station(arrivals={"times": [1]}, time=lambda entity, sim: trouble() if sim.replication == 7 else 1)

    return build


def test_tables_are_the_same_on_any_workers(station, workers):
    def build(servers):
        kind = {"kind": sk.Choice({"usual": 0.98, "rare": 0.02})}
        service = lambda entity, sim: sim.rng("service").exponential(10)  # noqa: E731
        return station(servers, arrivals={"rate": 0.2, "attributes": kind}, time=service, drain=True)

    options = {"precision": 0.25, "every": 100, "by": "kind", "measures": {"end": lambda result: result.end}}
    here = sk.experiment(sk.grid(build, servers=[3, 4]), 10, jobs=1, **options)
    there = sk.experiment(sk.grid(build, servers=[3, 4]), 10, **workers, **options)
    assert here.replications > 10
    pd.testing.assert_frame_equal(there.runs, here.runs, check_exact=True)
    pd.testing.assert_frame_equal(there.intervals(), here.intervals(), check_exact=True)


def test_a_large_model_reaches_the_cluster(station, client):
    model = station(arrivals={"times": np.random.default_rng(0).uniform(0, 1e5, 50_000)}, time=1)
    assert sk.experiment(model, 3, client=client).runs.equals(sk.experiment(model, 3, jobs=1).runs)


def test_limits_reach_the_workers(station, workers, monkeypatch):
    monkeypatch.setattr(sk.limits, "entities", 123_456_789)
    experiment = sk.experiment(station(3), 4, measures={"limit": lambda result: sk.limits.entities}, **workers)
    assert experiment.summary().loc["Bank", "custom", "limit", "limit"]["mean"] == 123_456_789


def test_a_model_file_with_imports_that_workers_lack(workers, tmp_path, monkeypatch):
    (tmp_path / "shop_times.py").write_text("def service(entity, sim):\n    return 3\n")
    (tmp_path / "shop.py").write_text(
        "import shop_times\nimport simkit as sk\n"
        "def slower(entity, sim):\n    return shop_times.service(entity, sim) + 1\n"
        "model = sk.Model('Shop', duration=10)\n"
        "model.connect(sk.Arrivals('In', times=[1]), sk.Process('Till', time=slower), sk.Exit('Out'))\n"
    )
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        model = importlib.import_module("shop").model
    try:
        assert sk.experiment(model, 3, **workers).summary().loc["Shop", "system", "System", "mean_time"]["mean"] == 4
    finally:
        del sys.modules["shop"], sys.modules["shop_times"]


def test_an_error_names_its_replication_and_keeps_the_rest(station, troubled, anywhere):
    with pytest.raises(sk.RunError, match=r"Scenario 'bad', replication 7: .*Tellers") as caught:
        sk.experiment({"good": station(3), "bad": troubled(lambda: 1 / 0)}, 20, seed=2, **anywhere)
    error = caught.value
    repeat, rest = error.__notes__
    assert "sk.run(model, seed=2, replication=7)" in repeat and ".experiment" in rest
    assert (error.scenario, error.replication) == ("bad", 7)
    assert isinstance(error.__cause__, ZeroDivisionError)
    assert "test_workers.py" in "".join(traceback.format_exception(error.__cause__))
    kept = error.experiment
    assert not kept.complete
    assert 7 not in set(kept.runs.query("scenario == 'bad'")["replication"])
    assert kept.differences("good").loc["bad", "system", "System", "left"].n >= 1


def test_a_deadlock_is_still_a_deadlock(anywhere):
    a, b = sk.Process("A", time=2), sk.Process("B", time=3)
    model = sk.Model("Loop", duration=20)
    model.connect(sk.Arrivals("In", times=[0, 0]), sk.Queue("Line"), a, b)
    model.route(b, sk.Cycle([a, sk.Exit("Out")]))
    with pytest.raises(sk.DeadlockError, match="Scenario 'Loop', replication") as caught:
        sk.experiment(model, 2, **anywhere)
    assert (caught.value.time, sorted(caught.value.components), caught.value.experiment) == (5, ["A", "B"], None)


@pytest.mark.parametrize(("measure", "message"), [(lambda r: r.nothing, "AttributeError"), (str, "one finite number")])
def test_a_bad_measure_is_named(station, measure, message):
    with pytest.raises(sk.RunError, match=f"replication 0: Your measure 'cost'.*{message}"):
        sk.experiment(station(3), measures={"cost": measure})


def test_a_generator_of_the_models_own_is_not_copied_to_workers(station, monkeypatch):
    rng = np.random.default_rng(1)
    model = station(arrivals={"times": [1]}, time=lambda entity, sim: rng.random())
    with pytest.raises(sk.ModelError, match=r"sim\.rng"):
        sk.experiment(model, 4, jobs=2)
    monkeypatch.setattr(dispatch, "START_SECONDS", 0)
    monkeypatch.setattr(dispatch, "WARM_START_SECONDS", 1e-9)
    runs = sk.experiment(model, 8).runs
    assert runs.query("of == 'system' and measure == 'mean_time'")["value"].nunique() == 8


@pytest.mark.parametrize(
    "draw",
    [scipy.stats.expon().rvs, np.random.exponential, np.random.standard_normal, random.random, random.gauss],
    ids=["scipy", "numpy", "numpy in pairs", "python", "python in pairs"],
)
def test_global_generators_follow_the_replication_on_any_workers(station, workers, draw):
    model = station(arrivals={"times": [1]}, time=lambda entity, sim: abs(draw()))
    here, there = sk.experiment(model, 8, jobs=1).runs, sk.experiment(model, 8, **workers).runs
    assert there.query("of == 'system' and measure == 'mean_time'")["value"].nunique() == 8
    pd.testing.assert_frame_equal(there, here, check_exact=True)


def test_threads_of_one_worker_do_not_share_their_draws(station):
    def service(entity, sim):
        time.sleep(0.002)  # lets the other threads run
        return np.random.random() + random.random()

    model = station(arrivals={"times": [1, 2, 3]}, time=service)
    with Client(processes=False, protocol="tcp", threads_per_worker=4, set_as_default=False, **LOOPBACK) as threads:
        assert sk.experiment(model, 12, client=threads).runs.equals(sk.experiment(model, 12, jobs=1).runs)


def test_an_adaptive_cluster_is_given_reason_to_grow(station):
    model = station(arrivals={"times": [1]}, time=lambda entity, sim: time.sleep(0.3) or 1 / (4 - sim.replication))
    wanted = []
    with Client(processes=False, protocol="tcp", threads_per_worker=1, set_as_default=False, **LOOPBACK) as threads:
        scheduler = threads.cluster.scheduler
        plugin = SchedulerPlugin()
        plugin.transition = lambda *_, **__: wanted.append(scheduler.adaptive_target())
        scheduler.add_plugin(plugin)
        with pytest.raises(sk.RunError, match="ZeroDivisionError"):
            sk.experiment(model, 200, client=threads)
    assert max(wanted) >= 3


def test_a_worker_on_another_version_is_named(station, workers, monkeypatch):
    monkeypatch.setattr(payload, "__version__", "0.0.1")
    with pytest.raises(sk.RunError, match=rf"worker has .*simkit {sk.__version__}.*this machine has .*simkit 0\.0\.1"):
        sk.experiment(station(3), 2, **workers)


def test_an_error_that_cannot_be_pickled_keeps_its_words_and_its_line(troubled, workers):
    def trouble():
        raise ValueError("no such till", threading.Lock())

    with pytest.raises(sk.RunError, match="no such till") as caught:
        sk.experiment(troubled(trouble), 8, **workers)
    assert traceback.extract_tb(caught.value.__cause__.__traceback__)[-1].name == "trouble"


WITH_AN_ENUM = """
import dataclasses, enum
import simkit as sk

class Speed(enum.Enum):
    SLOW = 3

@dataclasses.dataclass
class Till:
    speed: Speed

assert "alias" in enum.__file__
till, model = Till(Speed.SLOW), sk.Model("Shop", duration=10)
model.connect(sk.Arrivals("In", times=[1]), sk.Process("Till", time=lambda e, sim: till.speed.value), sk.Exit("Out"))
print(sk.experiment(model, 2, jobs=2).summary().loc["Shop", "system", "System", "mean_time"]["mean"])
"""


@pytest.mark.skipif(os.name != "posix", reason="makes a symbolic link")
def test_pythons_library_under_another_name_is_not_the_users_code(tmp_path):
    (tmp_path / "alias").symlink_to(os.path.dirname(os.__file__))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path / "alias"), *sys.path])}
    done = subprocess.run([sys.executable, "-c", WITH_AN_ENUM], env=environment, capture_output=True, text=True)
    assert done.stdout == "3.0\n", done.stderr


def test_workers_are_used_by_default_only_where_they_pay(station, monkeypatch):
    def processes():
        runs = sk.experiment(station(3), 4, measures={"pid": lambda result: os.getpid()}).runs
        return set(runs.query("of == 'custom'")["value"])

    monkeypatch.setattr(dispatch.Scheduler, "_cores", 2)
    monkeypatch.setattr(dispatch, "START_SECONDS", 1000)
    assert processes() == {os.getpid()}
    monkeypatch.setattr(dispatch, "START_SECONDS", 0)
    monkeypatch.setattr(dispatch, "WARM_START_SECONDS", 1e-9)
    assert len(processes()) > 1


def test_a_model_that_cannot_be_sent_says_why(station):
    lock = threading.Lock()
    with pytest.raises(sk.ModelError, match=r"cannot be sent to workers.*lock.*jobs=1"):
        sk.experiment(station(arrivals={"times": [1]}, time=lambda entity, sim: lock and 1), jobs=2)


def test_a_worker_that_dies_once_costs_nothing(troubled, tmp_path):
    def die_once():
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return 1

    with pytest.warns(UserWarning, match="A worker died"):
        assert sk.experiment(troubled(die_once), 12, jobs=2).summary()["n"].max() == 12


def test_a_replication_that_kills_its_worker_is_named(troubled, workers):
    with pytest.raises(sk.RunError, match="replication 7: its worker died") as caught:
        sk.experiment(troubled(lambda: os._exit(1)), 12, **workers)
    assert caught.value.experiment.replications >= 3


def test_a_cluster_without_workers_does_not_hang(station, monkeypatch):
    monkeypatch.setattr(pools, "PATIENCE_SECONDS", 2)
    with cluster_of(0) as cluster, Client(cluster, set_as_default=False) as client:
        with pytest.raises(sk.RunError, match="no workers"):
            sk.experiment(station(3), client=client)
        client.close()
        with pytest.raises(sk.RunError, match="closed"):
            sk.experiment(station(3), client=client)


SCRIPT = """
import pathlib, signal, sys, time
import simkit as sk

def service(entity, sim):
    if sim.replication >= 6:
        pathlib.Path("stuck").touch()
        time.sleep(600)
    return 1

signal.signal(signal.SIGINT, signal.default_int_handler)
model = sk.Model("Shop", duration=10)
model.connect(sk.Arrivals("In", times=[1]), sk.Process("Till", time=service), sk.Exit("Out"))
try:
    sk.experiment(model, 8, jobs=int(sys.argv[1]), progress=True)
except KeyboardInterrupt as interrupt:
    print(interrupt.experiment.replications, *interrupt.__notes__)
"""


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl-C to a process group")
@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_in_a_script_keeps_what_has_finished(tmp_path, jobs):
    (tmp_path / "study.py").write_text(SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    script = subprocess.Popen([sys.executable, "study.py", str(jobs)], cwd=tmp_path, start_new_session=True, **pipes)
    try:
        while script.poll() is None and not (tmp_path / "stuck").exists():
            time.sleep(0.05)
        os.killpg(script.pid, signal.SIGINT)
        out, err = script.communicate(timeout=60)  # the pipes stay open while any worker lives
    finally:
        script.kill()
    assert 1 <= int(out.split()[0]) <= 6
    assert ".experiment" in out
    assert "Shop" in err


INTERRUPT_WORKERS_AS_THEY_START = """
import os, pathlib, signal, sys

if "--process-name" in sys.orig_argv:
    pathlib.Path("sent").touch()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.kill(os.getpid(), signal.SIGINT)
"""


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_does_not_reach_a_worker_that_is_still_starting(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(INTERRUPT_WORKERS_AS_THEY_START)
    study = (
        "import simkit as sk; model = sk.Model('Shop', duration=10);"
        "model.connect(sk.Arrivals('In', rate=1), sk.Exit('Out'));"
        "print(sk.experiment(model, 4, jobs=2, progress=False).replications)"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", study], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (tmp_path / "sent").exists()
    assert (done.stdout, done.stderr) == ("4\n", "")
