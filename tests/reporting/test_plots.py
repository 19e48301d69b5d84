import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import simkit as sk
from tests.reporting.cases import bank, line, three_jobs

PLOTS = ["counts", "times", "throughput", "utilization", "histogram", "occupancy", "timeline", "compare"]


@pytest.fixture
def ax():
    return FigureCanvasAgg(Figure((7.5, 3.6), layout="constrained")).figure.add_subplot()


@pytest.fixture(scope="module")
def result():
    return sk.run(three_jobs(duration=18))


@pytest.fixture(scope="module")
def experiment():
    return sk.experiment({"Two": bank(2), "Three": bank(3)}, 6, every="30min", by="kind", jobs=1)


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def overlap(labels):
    boxes = [label.get_window_extent() for label in labels if label.get_text()]
    return any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_importing_simkit_leaves_matplotlib_unloaded():
    code = "import simkit, sys; simkit.plot.counts, simkit.report; assert 'matplotlib' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_needs_only_the_result_and_changes_no_settings(name, result):
    pyplot.switch_backend("agg")
    before = dict(matplotlib.rcParams)
    ax = getattr(sk.plot, name)(result)
    ax.figure.canvas.draw()
    pyplot.close(ax.figure)
    assert ax.has_data() and ax.get_title() and ax.get_xlabel()
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize("name", PLOTS)
@pytest.mark.parametrize("every", ["30min", None])
def test_an_experiment_is_drawn_on_the_given_axes(name, every, ax):
    assert getattr(sk.plot, name)(sk.experiment(bank(), 3, every=every, jobs=1), ax=ax) is ax
    assert ax.has_data()


def test_counts_are_the_mean_and_the_most_in_each_interval(result, ax):
    mean, most = sk.plot.counts(result, "Line", every=6, ax=ax).lines
    assert mean.get_xdata().tolist() == [3, 9, 15]
    assert mean.get_ydata() == pytest.approx([5 / 3, 1 / 3, 0])
    assert most.get_ydata().tolist() == [2, 1, 0]


def test_times_by_type(result, ax):
    a, b = sk.plot.times(result, every=9, by="kind", ax=ax).lines
    np.testing.assert_equal([a.get_ydata(), b.get_ydata()], [[6, np.nan], [np.nan, 12]])
    assert legend(ax) == ["a", "b"]
    assert ax.get_ylabel() == "Mean time (min)"


def test_throughput_is_per_hour(result, ax):
    left, entered = sk.plot.throughput(result, every=6, ax=ax).lines
    assert left.get_ydata() == pytest.approx([10, 10, 10])
    assert entered.get_ydata() == pytest.approx([30, 0, 0])


def test_utilization_divides_the_whole_time(ax):
    steps = sk.Queue("Line"), sk.Process("A", time=1), sk.Process("B", time=5)
    sk.plot.utilization(sk.run(line(*steps, arrivals=sk.Arrivals("In", times=[0, 0]), duration=20)), ax=ax)
    widths = {bars.get_label(): [bar.get_width() for bar in bars] for bars in ax.containers}
    assert list(widths) == ["Working", "Blocked", "Idle"]
    assert np.array(list(widths.values())) == pytest.approx(np.array([[0.1, 0.5], [0.2, 0], [0.7, 0.5]]))


def test_a_histogram_counts_finished_stays(result, ax):
    sk.plot.histogram(result, "Line", bins=[0, 5, 10], ax=ax)
    assert [bar.get_height() for bar in ax.patches] == [2, 1]
    assert legend(ax)[0] == "Mean: 4\xa0min"


def test_a_histogram_by_type(result, ax):
    sk.plot.histogram(result, by="kind", bins=[0, 10, 20], ax=ax)
    assert [bars.datavalues.tolist() for bars in ax.containers] == [[2, 0], [0, 1]]


def test_a_timeline_shows_each_stay(result, ax):
    layers = sk.plot.timeline(result, [2], ax=ax).collections
    assert [tuple(stay.get_extents().intervalx) for layer in layers for stay in layer.get_paths()] == [(0, 8), (8, 12)]
    assert legend(ax) == ["Line", "Desk"]


def test_an_experiments_timeline_is_that_of_its_first_replication(ax):
    experiment = sk.experiment({"Bank": bank(), "Jobs": three_jobs(duration=18)}, 2, jobs=1)
    layers = sk.plot.timeline(experiment, [2], scenario="Jobs", ax=ax).collections
    assert [tuple(stay.get_extents().intervalx) for layer in layers for stay in layer.get_paths()] == [(0, 8), (8, 12)]
    assert ax.get_title() == "Where each entity was in replication 0 of Jobs"


def test_bands_are_the_experiments_intervals(experiment, ax):
    sk.plot.counts(experiment, scenario="Two", ax=ax)
    table = experiment.intervals(split=False).loc["Two", "system", "System", "mean_count"]
    ax.clear()
    sk.plot.counts(experiment, ax=ax)
    assert legend(ax) == ["Two", "Three", "95% interval"]
    assert ax.lines[0].get_ydata() == pytest.approx(table["mean"].to_numpy())
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(table["high"].max())


def test_compare_shows_paired_differences(experiment, ax):
    sk.plot.compare(experiment, "Line", baseline="Two", ax=ax)
    expected = experiment.differences("Two", split=False).loc["Three", "component", "Line", "mean_time"]
    assert ax.patches[0].get_width() == pytest.approx(expected["mean"])
    assert ax.collections[0].get_segments()[0][:, 0] == pytest.approx([expected["low"], expected["high"]])


@pytest.mark.parametrize(
    ("start", "duration", "first"),
    [
        ("06:10", "5h", "06:30"),
        ("22:00", "5h", "22:00\nDay 1"),
        ("2024-03-01", "5d", "2024-03-01"),
        ("Mon 08:00", "500d", None),
        ("2027-01-04", "30w", "2027-02"),
        ("2027-01-04", "104w", "2027-04"),
        ("2027-01-04", "1040w", "2030-01"),
    ],
)
def test_ticks_fall_on_round_clock_times_and_keep_apart(start, duration, first, ax):
    model = line(sk.Process("Desk", time=1), arrivals=sk.Arrivals("In", times=[1]), start=start, duration=duration)
    sk.plot.counts(sk.run(model), ax=ax).figure.canvas.draw()
    labels = ax.get_xticklabels()
    assert len(labels) >= 3 and not overlap(labels)
    assert first in (None, labels[0].get_text())


def test_a_long_run_with_no_start_is_shown_in_days(ax):
    sk.plot.counts(sk.run(three_jobs(duration="30d")), ax=ax)
    labels = {label.get_text(): label.get_position()[0] for label in ax.get_xticklabels()}
    assert (labels["10"], ax.get_xlabel()) == (10 * 1440, "Time since the start (days)")


def test_a_hundred_components_stay_readable(ax):
    steps = [sk.Process(f"Station {number}", time=1) for number in range(100)]
    result = sk.run(line(*steps, arrivals=sk.Arrivals("In", gap=2), duration=200))
    assert "8 fullest of 100" in sk.plot.counts(result, ax=ax).get_title()
    ax.clear()
    sk.plot.utilization(result, ax=ax).figure.canvas.draw()
    assert not overlap(ax.get_yticklabels()) and not overlap(ax.texts)


def test_an_axis_of_shares_ends_at_the_whole(result, ax):
    sk.plot.compare(result, "Line", measure="share_within", within=100, ax=ax).figure.canvas.draw()
    assert ax.get_xticklabels()[-1].get_text() == "100%"


def test_short_times_are_drawn_in_seconds_and_years_by_date(ax):
    arrivals = sk.Arrivals("In", gap="1w")
    model = line(sk.Process("Desk", time=0.14), arrivals=arrivals, duration="156w", start="2027-01-04")
    sk.plot.times(sk.run(model), "Desk", ax=ax).figure.canvas.draw()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Date", "Time (s)")
    assert {each.get_text(): each.get_position()[1] for each in ax.get_yticklabels()}["6"] == pytest.approx(0.1)


def test_long_names_break_between_words(ax):
    name = "Cross-trained agents on the second floor"
    sk.plot.utilization(sk.run(line(sk.Process(name, time=1), arrivals=sk.Arrivals("In", gap=2), duration=9)), ax=ax)
    assert ax.get_yticklabels()[0].get_text().split("\n") == ["Cross-trained agents on", "the second floor"]


def test_a_line_shows_through_one_that_runs_along_it(ax):
    twins = sk.experiment({"A": bank(), "B": bank()}, 2, every="30min", jobs=1)
    under, over = sk.plot.counts(twins, ax=ax).lines
    assert over.is_dashed() and not under.is_dashed() and over.get_zorder() > under.get_zorder()


def test_names_stay_text(ax):
    result = sk.run(bank(kinds=["$5 \\frac$", "_hidden"], queue="$x^$"))
    sk.plot.times(result, "$x^$", by="kind", ax=ax).figure.canvas.draw()  # as mathematics, neither would parse
    assert legend(ax) == [r"\$5 \frac\$", "_hidden"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda result, _: sk.plot.counts(result, "Lime"), "Did you mean 'Line'"),
        (lambda result, _: sk.plot.counts(result, of="resource"), "has no resource"),
        (lambda result, _: sk.plot.counts(result, of="station"), "not a kind of row"),
        (lambda result, _: sk.plot.times(result, measure="wait"), "not a measure"),
        (lambda result, _: sk.plot.times(result, measure="share_within"), "within="),
        (lambda result, _: sk.plot.utilization(result, "Line"), "Nothing here has a utilization"),
        (lambda result, _: sk.plot.compare(result, baseline="Two"), "several scenarios"),
        (lambda result, _: sk.plot.timeline(result, [3]), "no entity 3"),
        (lambda *_: sk.plot.counts(bank()), r"sk\.run\(model\)"),
        (lambda _, experiment: sk.plot.timeline(replace(experiment, models={})), "no model to run"),
        (lambda _, experiment: sk.plot.counts(experiment, every="1h"), r"run with every=30"),
        (lambda _, experiment: sk.plot.counts(experiment, by="source"), r"run with by=\['kind'\]"),
        (lambda _, experiment: sk.plot.counts(experiment, scenario="Four"), "'Two' and 'Three'"),
    ],
)
def test_a_wrong_request_names_the_mend(call, message, result, experiment):
    with pytest.raises(sk.ModelError, match=message):
        call(result, experiment)
