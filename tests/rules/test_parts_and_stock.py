"""Assembly, splitting and stock."""

import pandas as pd
import pytest
import simpy

import simkit as sk
from tests.rules.cases import LINE, OUT, arrive, assert_measures, exited, model_of, run, run_line, visits

WHEELS = sk.Queue("Wheels")
AMOUNT = sk.Attribute("amount")


def test_parts_are_used_and_never_counted_as_products():
    fit = sk.Process("Fit", time=3, consumes={WHEELS: 2})
    result = run([arrive(0, 0), LINE, fit, OUT], [arrive(1, 2, 3, 7, name="Delivered"), WHEELS])
    assert exited(result)[:2] == [5, 10]
    assert_measures(result, "System", "system", finished=2, used=4, mean_time=7.5)


def test_parts_are_reserved_along_a_path_and_give_back_what_they_hold():
    card = sk.Resource("Card")
    parts = [arrive(1, 1, name="Delivered"), sk.Seize("Take", resource=card), WHEELS]
    fit = sk.Process("Fit", time=1, capacity=2, consumes={WHEELS: 1})
    result = run([arrive(0, 0), LINE, sk.Path("Walk", time=2), fit, OUT], parts)
    assert (exited(result), visits(result, "Wheels", "left")) == ([4, 4, 1, 1], [1, 1])


def test_parts_that_nobody_is_left_to_consume_do_not_hold_up_a_drain():
    store = sk.Queue("Wheels", capacity=1)
    feeder = [sk.Arrivals("Blanks", on_demand=True), sk.Process("Turn", time=1), store]
    result = run([arrive(0), sk.Process("Fit", time=20, consumes={store: 1}), OUT], feeder, duration=5, drain=True)
    assert result.end == 21
    assert_measures(result, "System", "system", finished=1, used=1, remaining=2)


def test_a_process_produces_entities_with_its_attributes():
    yard = sk.Queue("Yard")
    unload = sk.Process("Unload", time=2, produces={yard: 3})
    result = run([arrive(0, line=["red"]), unload, OUT], [yard, sk.Process("Crane", time=1), OUT])
    assert (exited(result), result.entities["line"].tolist()) == ([2, 3, 4, 5], ["red"] * 4)


def test_a_producer_is_blocked_until_there_has_been_room_for_all():
    yard = sk.Queue("Yard", capacity=1)
    unload = sk.Process("Unload", time=2, produces={yard: 4})
    result = run([arrive(0), unload, OUT], [yard, sk.Process("Crane", time=1), OUT], duration=10)
    assert exited(result) == [4, 3, 4, 5, 6]
    assert_measures(result, "Unload", utilization=0.2, blocked=0.2)


def test_a_batch_consumes_and_produces_once():
    flour, loaves = sk.Stock("Flour", 5), sk.Stock("Loaves")
    oven = sk.Process("Oven", time=1, consumes={flour: 2}, produces={loaves: 0.5})
    result = run_line(arrive(0, 0), sk.Batch("Tray", size=2), oven)
    assert result.summary("stock")["remaining"].to_dict() == {"Flour": 3, "Loaves": 0.5}


def test_a_deadlock_over_parts_is_named():
    a, b, make = sk.Queue("A", capacity=1), sk.Queue("B", capacity=1), sk.Process("Make", time=1)
    chains = (
        [arrive(0), LINE, sk.Process("Fit", time=1, consumes={a: 1, b: 1}), OUT],
        [arrive(0, 0, 0, name="Raw"), make],
    )
    with pytest.raises(sk.DeadlockError, match=r"time 2.*'Make'"):
        run(*chains, routes={make: sk.Cycle([a, a, b])})


def test_copies_go_down_a_branch_by_the_entitys_number():
    makers = sk.Process("Makers", time=4, capacity=2)
    assert exited(run_line(arrive(0, amount=[3]), sk.Fork("Split", copies=AMOUNT), [makers], sk.Join("Pack"))) == [8]


def test_copies_by_branch():
    sew, knit = sk.Process("Sew", time=4), sk.Process("Knit", time=3)
    fork = sk.Fork("Split", copies={sew: 1, knit: AMOUNT})
    assert exited(run_line(arrive(0, 20, amount=[3, 0]), fork, [sew, knit], sk.Join("Pack"))) == [9, 24]


def test_the_size_of_a_batch_is_drawn_for_its_first_member():
    assert exited(run_line(arrive(0, 1, 2, 3, 4, amount=[2, 9, 3, 9, 9]), sk.Batch("Box", size=AMOUNT))) == [
        1,
        1,
        4,
        4,
        4,
    ]


def test_at_once_may_be_a_column_of_the_times():
    source = sk.Arrivals("In", times=pd.DataFrame({"time": [45, 25], "amount": [1, 2]}), at_once=AMOUNT)
    assert exited(run_line(source)) == [25, 25, 45]


def picking(stock, source, **options):
    return run_line(source, LINE, sk.Process("Pick", time=0, consumes={stock: AMOUNT}), **options)


def test_a_stock_orders_up_to_a_level():
    stock = sk.Stock("Bolts", 5, reorder_at=2, up_to=8, lead_time=4)
    result = picking(stock, arrive(1, 2, amount=[3, 4]), duration=10)
    assert exited(result) == [1, 5]
    assert_measures(result, "Bolts", "stock", mean_count=3.3, orders=1, initial=5, entered=6, left=7, remaining=4)


def test_the_position_counts_those_behind_the_first_in_line():
    stock = sk.Stock("Bolts", 0, reorder_at=-1, quantity=2, lead_time=4)
    assert exited(picking(stock, arrive(0, 1, 2, amount=[2, 2, 3]))) == [4, 5, 6]


def test_a_review_comes_after_the_arrivals_of_its_instant():
    stock = sk.Stock("Bolts", 5, up_to=5, review=10, lead_time=1)
    result = picking(stock, arrive(10, 12, amount=[3, 5]), duration=30)
    assert exited(result) == [10, 12]
    assert_measures(result, "Bolts", "stock", orders=2, entered=8)


def test_a_delivery_waits_for_room():
    stock = sk.Stock("Bolts", 3, capacity=4, reorder_at=3, quantity=4, lead_time=1)
    result = picking(stock, arrive(5, 6, amount=[4, 3]), duration=6.5)
    assert exited(result) == [5, 6]
    assert_measures(result, "Bolts", "stock", max_count=4)


def test_orders_go_on_in_a_drain_while_anyone_waits():
    stock = sk.Stock("Bolts", 0, quantity=1, review=10, lead_time=1)
    assert picking(stock, arrive(0, amount=[3]), duration=5, drain=True).end == 21


def test_amounts_add_up_as_on_paper():
    assert exited(picking(sk.Stock("Oil", 0.3), arrive(0, 1, 2, amount=[0.1] * 3))) == [0, 1, 2]


def test_a_running_stock_is_a_simpy_container():
    tank, seen = sk.Stock("Tank", 1, capacity=5), []
    model = model_of([arrive(1, amount=[4]), sk.Process("Fill", time=1, consumes={tank: AMOUNT}), OUT])

    @model.background
    def tanker(sim):
        yield sim.env.timeout(3)
        seen.append((isinstance(sim["Tank"], simpy.Container), sim["Tank"].level, len(sim["Tank"].get_queue)))
        yield sim["Tank"].put(4)
        yield sim["Tank"].get(1)
        seen.append(sim["Tank"].level)

    assert (exited(sk.run(model)), seen) == ([4], [(True, 1, 1), 0])


def test_a_drain_says_what_a_producer_waits_for_though_its_machine_keeps_failing():
    failures = sk.Failures(5, 1, clock="calendar")
    fill = sk.Process("Fill", time=0, produces={sk.Stock("Tank", 1, capacity=1): 1}, failures=failures)
    with pytest.raises(sk.RunError, match="waits for 'room in Tank'"):
        run_line(arrive(0), fill, duration=1, drain=True)


def test_a_drawn_size_that_can_never_fill_is_an_error():
    with pytest.raises(sk.RunError, match="a batch of 3 can never fill"):
        run_line(arrive(0, amount=[3]), sk.Batch("Box", size=AMOUNT, capacity=2))


@pytest.mark.parametrize("shares", [17, 19, 23, 31, 365])
def test_a_stock_lasts_for_all_its_equal_shares_and_no_more(shares):
    take = sk.Process("Take", time=0, consumes={sk.Stock("Supply", initial=1): 1 / shares})
    result = run_line(arrive(*[0] * (shares + 1)), LINE, take)
    assert exited(result) == [0] * shares + [None]
    assert result.summary(of="stock").loc["Supply", "share_empty"] == 1
