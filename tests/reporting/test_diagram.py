import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import simkit as sk
from simkit.reporting.layout import lay_out
from tests.reporting.blueprints import crossing, sketch


def drawn(subject, size=(8, 3)):
    canvas = FigureCanvasAgg(Figure(figsize=size))
    ax = canvas.figure.add_subplot()
    assert sk.plot.diagram(subject, ax=ax) is ax
    canvas.draw()
    return ax


def shop(name="Till"):
    model = sk.Model("Shop", duration=10)
    till = sk.Process(name, time=1, capacity=2, group="Front", needs={sk.Resource("Staff", capacity=4): 2})
    model.connect(sk.Arrivals("In", gap=2), till, sk.Exit("Out"))
    return model


def test_a_model_its_result_and_its_experiment_are_drawn_alike():
    model = shop()
    for subject in (model, sk.run(model), sk.experiment(model, 2)):
        texts = {text.get_text() for text in drawn(subject).texts}
        assert texts == {
            "In",
            "Arrivals",
            "Till",
            "Process \N{MULTIPLICATION SIGN}2",
            "2 Staff",
            "Front",
            "Out",
            "Exit",
        }


@pytest.mark.parametrize("size", [(5, 2), (16, 9)])
def test_names_fit_their_boxes_in_a_figure_of_any_size(size):
    ax = drawn(blueprint := crossing(), size)
    extents = {text.get_text(): text.get_window_extent().transformed(ax.transData.inverted()) for text in ax.texts}
    for part, box in zip(blueprint.parts, lay_out(blueprint).boxes, strict=True):
        assert box.left < extents[part.name].xmin < extents[part.name].xmax < box.right


def test_dollar_signs_stay_text():
    assert r"\$x^^\$" in {text.get_text() for text in drawn(shop("$x^^$")).texts}


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(sk.ModelError, match="not a function"):
        sk.plot.diagram(shop)
    unfinished = sk.Model("Shop", duration=10)
    unfinished.connect(sk.Arrivals("In", gap=2), sk.Queue("Line"))
    with pytest.raises(sk.ModelError, match="Line"):
        sk.plot.diagram(unfinished)


def test_every_kind_of_dashed_link_is_explained():
    lanes = sketch("A Q1 P1 X", "A Q2 P2 X", reneges=[("Q2", "Q1")])
    assert any("gives up" in text.get_text() for text in drawn(lanes).texts)


def test_a_narrow_diagram_goes_on_in_rows():
    assert sk.plot.diagram(crossing(), Figure().add_subplot(), width=360).get_xlim()[1] < 600
