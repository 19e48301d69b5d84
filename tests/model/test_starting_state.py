"""Starting states that would give wrong numbers, and their mends."""

import pandas as pd
import pytest

import simkit as sk

OUT = sk.Exit("Out")


def workshop(kind):
    """Jobs are sawn for 1 and drilled for 2. One has been sawn already."""
    to_saw, to_drill = sk.Queue("To saw"), sk.Queue("To drill", initial=sk.Initial(1, {"kind": kind}))
    saw, drill = sk.Process("Saw", time=1), sk.Process("Drill", time=2)
    lists = {"shelf": [to_saw, to_drill, OUT], "sawn": [OUT], "redo": [to_saw, to_drill, OUT]}
    model = sk.Model("Workshop", duration=20)
    model.connect(to_saw, saw)
    model.connect(to_drill, drill)
    jobs = sk.Arrivals("Jobs", times=pd.DataFrame({"time": [10], "kind": ["shelf"]}))
    model.route([jobs, saw, drill], sk.Itinerary("kind", lists))
    return model


def test_work_in_progress_may_not_begin_a_shared_itinerary_again():
    with pytest.raises(sk.ModelError, match=r"'To drill'.*top of the Itinerary's list for kind 'shelf'.*still to come"):
        workshop("shelf").check()


@pytest.mark.parametrize(("kind", "exits"), [("sawn", [2, 13]), ("redo", [5, 13])])
def test_work_in_progress_follows_a_list_of_its_own(kind, exits):
    assert sk.run(workshop(kind)).entities["exited"].tolist() == exits


def ward(before=None, inside=None, after=None):
    bed = sk.Resource("Bed")
    model = sk.Model("Ward", duration=40)
    steps = sk.Queue("Line", initial=before), sk.Seize("Admit", resource=bed)
    stay = sk.Bag("Stay", time=10, capacity=None, initial=inside), sk.Release("Discharge", resource=bed)
    model.connect(sk.Arrivals("In", times=[0]), *steps, *stay, sk.Queue("Lounge", initial=after), OUT)
    return model


def test_nobody_starts_without_what_the_others_there_have_seized():
    with pytest.raises(sk.ModelError, match=r"'Stay'.*has seized Resource 'Bed'.*before the Seize"):
        ward(inside=1).check()
    assert sorted(sk.run(ward(before=1, after=1)).entities["exited"]) == [0, 10, 20]
