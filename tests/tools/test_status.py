import pytest

from followspot.events import ToolResult
from followspot.fold import actions
from followspot.fold.files import ledger
from followspot.tools.status import printed_by
from tests.fold.harness import SESSION_END, Folded, call, progress, result, run, use, write


@pytest.mark.parametrize(
    ("tool", "output", "more", "expected"),
    [
        ("bash", "Error: but fine", {"exit_code": 0, "is_error": True}, ("ok", 0, None)),
        ("bash", "all good", {"exit_code": 2}, ("failed", 2, None)),
        ("bash", "killed", {"exit_code": -9}, ("failed", -9, None)),
        ("bash", {"exitCode": 3}, {}, ("failed", 3, None)),
        ("bash", '{"metadata": {"exit": 0}, "error": "x"}', {}, ("ok", 0, None)),
        ("bash", "no code", {}, ("ok", None, None)),
        ("bash", "timed out", {"is_error": True}, ("error", None, "timed out")),
        ("bash", "timed out, and goes on", {"is_error": True, "background": True}, ("ok", None, None)),
        ("bash", "no", {"refused": True}, ("error", None, "no")),
        ("other", "boom", {"exit_code": 1}, ("error", None, "boom")),
        ("other", {"exit_code": 1}, {}, ("ok", None, None)),
        ("other", "Error: gone", {}, ("error", None, "Error: gone")),
        ("other", "Unknown tool x", {}, ("error", None, "Unknown tool x")),
        ("other", "an Error: inside", {}, ("ok", None, None)),
        ("other", {"error": {"message": "denied"}}, {}, ("error", None, "denied")),
        ("other", {"data": {"error": "deep"}}, {}, ("ok", None, None)),
        *(("other", {"error": empty}, {}, ("ok", None, None)) for empty in (None, False, "", {}, [])),
        ("read", "Error: is line 1", {"read": {"text": "Error: is line 1"}}, ("ok", None, None)),
    ],
)
def test_status_comes_from_the_result(tool, output, more, expected):
    folded = Folded(use("c", tool, {}, output, **more))
    action = folded.action("c")
    assert (action["status"], action["exit_code"], action["error"]) == expected
    assert (folded.session.counts.red, folded.session.counts.pending) == (expected[0] != "ok", 0)


def test_a_call_stays_pending_past_the_end_until_a_late_result():
    folded = Folded(call("c", "bash"), SESSION_END)
    assert (folded.action("c")["status"], folded.session.counts.pending) == ("pending", 1)
    folded.take(result("c", exit_code=1))
    assert (folded.action("c")["status"], folded.session.state) == ("failed", "ended")


def test_of_two_results_the_one_with_an_exit_code_wins():
    started, ended = result("c", "started", background=True), result("c", "crashed", exit_code=1)
    for results in ([started, ended], [ended, started], [ended, result("c", "again", exit_code=0)]):
        action = Folded(call("c", "bash"), results).action("c")
        assert (action["exit_code"], action["raw"]["result"]) == (1, "crashed")


def test_a_result_with_no_call_is_no_action():
    folded = Folded(result("c", exit_code=1))
    assert (folded.feed, folded.session.counts.red, folded.session.counts.still_red) == ({}, 0, 0)


def test_progress_shows_until_the_result():
    folded = Folded(call("c", "bash"), progress(waiting=True))
    assert (folded.action("c")["waiting"], folded.session.state) == (True, "waiting")
    folded.take(progress("c", output="50%"))
    assert (folded.action("c")["progress"], folded.session.state) == ("50%", "running")
    folded.take(result("c"), progress("c", output="late", waiting=True))
    assert not {"progress", "waiting"} & folded.action("c").keys()


@pytest.mark.parametrize(("module", "name"), [(actions, "describe"), (actions, "operations_in"), (ledger, "effect_of")])
def test_a_call_that_cannot_be_interpreted_stays_visible_and_is_counted(monkeypatch, module, name):
    with monkeypatch.context() as broken:
        broken.setattr(module, name, lambda *_: 1 / 0)
        folded = Folded(write("bad", "/a", "x"))
    folded.take(write("good", "/a", "y"), run("next", "make", 2))
    bad = folded.action("bad")
    assert (bad["status"], bad["diffs"], bad["raw"]["result"]) == ("ok", [], "ok")
    assert (folded.session.counts.unhandled, folded.session.counts.actions) == (1, 3)
    assert folded.files == [("/a", "created", 0, 0, 1, 0)]


@pytest.mark.parametrize(
    "fields",
    [{"output": "hi"}, {"output": "Output:hi.", "printed": (7, 9)}, {"output": '{"output": "hi", "metadata": {}}'}],
)
def test_what_a_command_printed_has_no_wrapper(fields):
    assert printed_by(ToolResult(session_id="s", call_id="c", **fields)) == "hi"


def test_a_second_result_leaves_a_command_in_the_background_in_any_order_and_on_export():
    started = call("c1", "bash", {"command": "make"})
    results = [result("c1", "started", background=True), result("c1", "done", exit_code=2)]
    usual = Folded(started, results)
    for folded in (usual, Folded(results, started), Folded(usual.exported())):
        assert (folded.action("c1")["verb"], folded.action("c1")["exit_code"]) == ("ran_background", 2)
