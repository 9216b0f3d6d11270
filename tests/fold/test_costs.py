import itertools

import msgspec
import pytest

from followspot.events import Usage
from followspot.fold.entries import Head
from followspot.fold.state import HEAD
from followspot.rows import Cost
from tests.fold.harness import Folded, info, prompt, say

PRICES = {"m": {"input": 1e6, "output": 1e6}, "free": {"input": 0, "output": 0}}
"""A dollar a token."""


def reply(name, output, model="m", **more):
    return say("", id=name, model=model, usage={"output": output}, **more)


def costs(*items):
    folded = Folded(prices=PRICES)
    for item in items:
        folded.take(item)
    return folded.session.cost, [turn.cost for turn in folded.turns.values()]


def test_replies_add_up_by_turn_and_session():
    found = costs(prompt("a"), reply("1", 2), reply("2", 3), prompt("b"), reply("3", 4), prompt("c"))
    assert found == (Cost(9), [Cost(5), Cost(4), None])


def test_a_reply_counts_once_at_its_highest():
    assert costs(prompt("a"), reply("1", 2), reply("1", 7), reply("1", 5), reply("1", 7)) == (Cost(7), [Cost(7)])


def test_a_model_without_a_price_is_named_and_never_counts_as_zero():
    assert costs(reply("1", 2, "mine"))[0] == Cost(None, ("mine",))
    assert costs(reply("1", 2, "mine"), reply("2", 3), reply("3", 1, "mine"))[0] == Cost(3, ("mine",))
    assert costs(reply("1", 2, None))[0] == Cost(None, ("unknown",))
    assert costs(reply("1", 2, "free"))[0] == Cost(0)


def test_a_cost_that_the_agent_states_wins():
    assert costs(reply("1", 2, cost=0.5), reply("2", 2, "mine", cost=0.25))[0] == Cost(0.75)
    assert costs(reply("1", 2), reply("1", 2, cost=0.5))[0] == Cost(0.5)


def test_a_stated_total_replaces_the_sum_of_its_turn():
    total = say("", id="total", cost=1.5)
    found = costs(prompt("a"), reply("1", 2), prompt("b"), reply("2", 3), reply("3", 4), total, total)
    assert found == (Cost(3.5), [Cost(2), Cost(1.5)])


def test_a_session_stored_without_costs_does_not_pass_for_cheap():
    folded = Folded(prompt("a"), prices=PRICES, cached=True)
    row = folded._cached.get(HEAD, Head).row
    row.usage, row.model = Usage(output=1000), "m"
    assert folded.take(reply("1", 2)).session.cost == Cost(2, ("m",))


@pytest.mark.parametrize("order", [*itertools.permutations(range(4))])
def test_a_runs_total_and_its_replies_count_once_in_any_order(order):
    reports = [reply("1", 1), reply("1", 2), reply("2", 3), reply("run", 5, total=True)]
    assert costs(prompt("a"), *(reports[at] for at in order))[0] == Cost(5)


def test_a_totals_stated_cost_replaces_the_turns_estimate_unless_its_replies_have_counted():
    total = reply("run", 5, total=True, cost=0.5)
    assert costs(prompt("a"), reply("1", 1), total, reply("1", 5))[0] == Cost(0.5)
    assert costs(prompt("a"), reply("1", 5), prompt("b"), total)[0] == Cost(5)


def test_replies_that_the_first_release_summed_by_turn_count_once_when_they_are_read_again():
    folded = Folded(info(agent="claude-code", time=1), prompt("a", time=1), prices=PRICES)
    folded.take(reply("1", 2 + 3, time=2), say("Done", time=3))
    head = folded.state().get(HEAD, Head)
    head.row.cost = head.turn.cost = None
    folded.stored[HEAD] = msgspec.msgpack.encode(head)

    folded.take(reply("3", 4, time=4))
    folded.take(reply("1", 2, time=2), reply("2", 3, time=3), reply("3", 4, time=4))

    assert (folded.session.usage, folded.session.cost) == (Usage(output=9), Cost(4, ("m",)))
