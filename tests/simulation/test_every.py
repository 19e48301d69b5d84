import pytest

import simkit as sk


def desk(times=(0,), capacity=1, **settings):
    model = sk.Model("Desk", **{"duration": 1} | settings)
    server = sk.Process("Desk", time=1, capacity=capacity)
    model.connect(sk.Arrivals("In", times=times), sk.Queue("Line"), server, sk.Exit("Out"))
    return model


def test_calls_fall_where_they_do_on_paper_and_before_arrivals():
    model, seen = desk([0.3], capacity=0, duration=0.7), []
    model.every("6s", lambda sim: seen.append((sim.now, sim["Line"].count)))
    sk.run(model)
    assert seen == [(0.1, 0), (0.2, 0), (0.3, 0), (0.4, 1), (0.5, 1), (0.6, 1)]


def test_calls_go_on_in_a_drain_and_do_not_keep_it_going():
    model = desk([0, 0], capacity=0, drain=True)

    @model.every(5)
    def open_up(sim):
        sim["Desk"].capacity = 1

    result = sk.run(model)
    assert result.entities["exited"].tolist() == [6, 7]
    assert result.summary().loc["Desk", "capacity"] == pytest.approx(2 / 7)
    waits = sk.experiment(model, 2, jobs=2).summary().xs(("Line", "mean_time"), level=("name", "measure"))
    assert set(waits["mean"]) == {5.5}


def test_an_error_names_the_function_and_the_time():
    def divide(sim):
        return 1 / 0

    model = desk(duration=10)
    model.every(4, divide)
    with pytest.raises(sk.RunError, match=r"divide, at .*4.*ZeroDivisionError"):
        sk.run(model)


def patrol(sim):
    yield sim.env.timeout(1)


@pytest.mark.parametrize(
    ("interval", "function", "message"),
    [
        (0, print, "above 0"),
        ("soon", print, "every: .*soon"),
        (5, 3, "takes a function"),
        (5, patrol, "model.background"),
        (1e-7, print, "1,000,000 times or more"),
    ],
)
def test_mistakes(interval, function, message):
    model = desk()
    model.check()
    with pytest.raises(sk.ModelError, match=message):
        model.every(interval, function)
        model.check()
