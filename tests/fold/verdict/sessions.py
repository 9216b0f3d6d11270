"""Sessions for the verdict's tests: steps without ids, and families folded as `report` folds them."""

import msgspec

from followspot.events import Event
from followspot.fold.replay import Replay
from followspot.fold.verdict.report import verdict_of
from tests.fold.harness import START, call, edit, flat, info, result, run

FAILED = "FAILED tests/test_cart.py::test_total - assert 1 == 2\n===== 1 failed, 12 passed in 0.3s ====="
PASSED = "===== 13 passed in 0.3s ====="


def fails(call_id, command="pytest"):
    return run(call_id, command, 1, FAILED)


def fails_hidden(call_id):
    return run(call_id, "pytest 2>&1 | tail -2", 0, FAILED)


def passes(call_id, command="pytest"):
    return run(call_id, command, 0, PASSED)


def changes(call_id, path="/shop/cart.py"):
    return edit(call_id, path, "a", "b")


def dismissal(call_id, **more):
    return {"type": "dismissal", "session_id": "s", "call_id": call_id} | more


def delegates(call_id, child, *steps, parent="s"):
    """A call that starts a subagent, and all that the subagent does. Steps of its own subagents keep their session."""
    own = [info(parent_id=parent, parent_call_id=call_id), *flat(steps)]
    return [
        call(call_id, "task", {"description": "Look into it"}),
        [event | {"session_id": child} if event["session_id"] == "s" else event for event in own],
        result(call_id, child_id=child),
    ]


def timed(*steps):
    """The events, a second apart and each with an id."""
    return [{"time": START + number, "id": f"e{number}"} | event for number, event in enumerate(flat(steps))]


def replayed(*batches):
    replay = Replay()
    for batch in batches:
        replay.take([msgspec.convert(event, Event) for event in batch], START)
    return replay


def verdicts_in(replay):
    """All that is said of each session's verdict, as JSON's types."""
    return {
        session_id: msgspec.json.decode(
            msgspec.json.encode(
                {
                    "verdict": verdict_of(session.state),
                    "turns": [(turn.verdict, turn.standing, turn.claims) for turn in session.turns.values()],
                    "failures": [(one.row.failure, one.row.fixed_by, one.row.hidden) for one in session.actions()],
                }
            )
        )
        for session_id, session in replay.sessions.items()
    }
