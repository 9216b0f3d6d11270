import msgspec

from followspot.events import Usage
from followspot.fold.turns import SILENT_AFTER
from followspot.fold.views.marks import ACTION_MARKS
from tests.fold.harness import (
    SESSION_END,
    START,
    TURN_END,
    Folded,
    call,
    edit,
    info,
    prompt,
    read,
    result,
    run,
    say,
)


def test_turns_count_from_one_and_housekeeping_opens_none():
    folded = Folded(run("early", "ls"), prompt("One"), run("a", "ls"), prompt("reminder", housekeeping=True))
    folded.wait(5).take(run("b", "ls"), TURN_END).wait(60).take(prompt("Two\nmore"), say("Done", model="m"))
    assert [folded.action(call_id)["turn"] for call_id in ("early", "a", "b")] == [1, 2, 2]
    turns = [(turn.prompt, turn.started - START, turn.ended and turn.ended - START) for turn in folded.turns.values()]
    assert turns == [(None, 0, 0), ("One", 0, 5), ("Two", 65, None)]
    assert (folded.session.prompt, folded.session.model, folded.session.counts.turns) == ("One", "m", 3)


def test_states():
    folded = Folded(info())
    steps = [
        ([], "idle"),
        ([prompt("Go")], "running"),
        ([call("q", "question")], "waiting"),
        ([result("q")], "running"),
        ([TURN_END], "idle"),
        ([SESSION_END], "ended"),
        ([prompt("Again")], "running"),
    ]
    assert [folded.wait(1).take(events).session.state for events, _ in steps] == [state for _, state in steps]
    assert folded.wait(SILENT_AFTER - 1).session.state == "running"
    assert folded.wait(1).session.state == "silent"
    assert folded.take(say("Back")).session.state == "running"


def test_lines_that_an_end_overtook_do_not_undo_it():
    for end, state in ((TURN_END, "idle"), (SESSION_END, "ended")):
        folded = Folded(prompt("Go")).wait(9).take(end, say("Done", time=START + 8))
        assert (folded.session.state, folded.turns[1].ended) == (state, START + 9)


def test_a_turn_with_no_marked_end_ends_in_quiet():
    folded = Folded(prompt("Go"), say("Done", ends_turn_after=5))
    assert [folded.wait(4).session.state, folded.wait(1).session.state] == ["running", "idle"]


def test_a_reply_that_is_reported_again_counts_its_tokens_once():
    replies = [say("", id="m", usage={"input": 10, "output": output}) for output in (1, 7, 3)]
    assert Folded(replies, say("", id="n", usage={"cached": 5})).session.usage == Usage(10, 5, 7)


def test_what_is_unknown_never_overwrites_what_is_known():
    session = Folded(info(agent="bot", cwd="/a", labels={"x": "1"}), info(title="T", labels={"y": "2"})).session
    assert (session.agent, session.cwd, session.title, session.labels) == ("bot", "/a", "T", {"x": "1", "y": "2"})


def test_doing_prefers_a_pending_action():
    folded = Folded(call("slow", "bash", {"command": "make"}), read("r", "/" + "deep/" * 50 + "name.py", "x"))
    assert msgspec.structs.astuple(folded.session.doing) == ("slow", "terminal", "ran", "make", "pending", START)
    doing = folded.take(result("slow", exit_code=2)).session.doing
    assert (doing.id, doing.status, len(doing.object), doing.object[-7:]) == ("r", "ok", 80, "name.py")


def test_marks_are_those_of_the_newest_actions():
    folded = Folded(call("old", "bash"), [read(f"r{n}", "/f", "x") for n in range(30)], call("new", "bash"), say("Hm"))
    reads = ACTION_MARKS["read", "ok"] * 23
    assert folded.session.marks == reads + ACTION_MARKS["terminal", "pending"]
    folded.take(result("old", exit_code=0), result("new", exit_code=1))
    assert folded.session.marks == reads + ACTION_MARKS["terminal", "failed"]


def test_the_session_row_stays_small():
    folded = Folded(prompt("p" * 9999), [run(f"c{n}", f"job{n} " + "x" * 9999, 1) for n in range(100)])
    assert len(msgspec.json.encode(folded.session)) < 1500


def test_an_event_reads_and_writes_as_much_in_a_long_session_as_in_a_short_one():
    def step(n):
        return [edit(f"e{n:05}", "/f", "a", "b"), run(f"c{n:05}", f"job{n % 5}", n % 2), say("On", id=f"m{n:05}")]

    costs = []
    for length in (160, 3200):
        folded = Folded(call("never answered", "bash"), [step(n) for n in range(length)])
        folded.recalled = folded.written = 0
        for n in range(length, length + 32):
            folded.take(step(n))
        costs.append((folded.recalled, folded.written))
    (short_reads, short_bytes), (long_reads, long_bytes) = costs
    assert long_reads < short_reads * 1.05
    assert long_bytes < short_bytes * 1.05


def test_a_channel_with_no_exit_codes_does_not_outvote_one_that_has_them():
    assert not Folded(info(exit_codes=False)).session.exit_codes
    assert Folded(info(exit_codes=False), run("a", "ls")).session.exit_codes
    assert Folded(run("a", "ls"), info(exit_codes=False)).session.exit_codes
