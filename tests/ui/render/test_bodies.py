"""The page's own routes, on a running server."""

import pytest

from followspot_ui.render.questions import questions_of
from tests.support.events import message, run, use
from tests.support.server import session_path


@pytest.fixture
def get(server, session_id):
    return lambda route, **query: server.http.get(f"/page/{session_path(session_id)}/{route}", params=query)


@pytest.fixture
def body_of(server, session_id, get):
    def body(tool, arguments, output="ok", **more):
        server.post(*use(session_id, "c/1", tool, arguments, output, **more))
        server.settled(session_id, actions=1)
        return get("action", id="c/1").json()

    return body


@pytest.mark.parametrize(
    "tool", ["bash", "read", "write", "apply_patch", "execute", "question", "plan_exit", "todo_update"]
)
def test_misshapen_arguments_fall_back_to_call_and_result(body_of, tool):
    body = body_of(tool, {"command": 1, "file_path": [], "questions": 2, "plan": None, "todos": "x"})
    assert (body["form"], list(body["sheets"])) == ("tool", ["call", "result"])
    assert body["row"]["kind"] != "tool"


@pytest.mark.parametrize(
    ("output", "printed"),
    [
        ({"stdout": "out\n", "stderr": "err\n", "exit_code": 1}, "out\nerr"),
        ('{"output": "wrapped", "metadata": {"exit_code": 0}}', "wrapped"),
        ('{"stdout": "printed by the command"}', '{"stdout": "printed by the command"}'),
    ],
)
def test_a_terminal_shows_what_was_printed(body_of, get, output, printed):
    body_of("bash", {"command": "x"}, output)
    assert get("action", id="c/1", sheet="output", download=1).text == printed


def test_a_folder_listing_is_plain_text(body_of):
    body = body_of("read", {"file_path": "/src/"}, "a.py\nb.py")
    assert body["sheets"] == {
        "result": {"length": 2, "digits": 0, "items": [[{"spans": ["a.py"]}], [{"spans": ["b.py"]}]]}
    }


def test_a_patch_of_many_files_shares_one_budget(body_of):
    files = "".join(f"*** Add File: f{number}\n" + "+line\n" * 300 for number in range(10))
    sheets = body_of("apply_patch", {"patch": f"*** Begin Patch\n{files}*** End Patch"})["sheets"]
    assert sum(isinstance(item, list) for sheet in sheets.values() for item in sheet["items"]) == 800
    assert sheets["diff-9"]["items"] == [{"start": 0, "stop": 300}]


def test_a_file_that_is_not_known_whole_has_its_edits_in_order(server, session_id, get):
    server.post(
        *use(session_id, "c1", "edit", {"file_path": "/unseen.txt", "old_string": "a", "new_string": "b"}),
        *use(session_id, "c2", "edit", {"file_path": "/unseen.txt", "old_string": "c", "new_string": "d"}),
    )
    server.settled(session_id, actions=2)
    assert get("file", path="/unseen.txt").json()["net"] is None
    lines = get("file", path="/unseen.txt", sheet="net", download="").text.splitlines()
    assert [line for line in lines if len(line) == 2] == ["-a", "+b", "-c", "+d"]


def test_search_ignores_case_and_bad_requests_are_named(server, session_id, get):
    server.post(message(session_id, "Почини ТЕСТЫ"), *run(session_id, "c1", "ls"), *run(session_id, "c2", "echo тесты"))
    server.settled(session_id, actions=2)
    assert get("search", q="Тесты").json() == {"positions": [0, 2]}
    assert get("rows", at="1,x").status_code == get("action", id="c1", sheet="output", page="-1").status_code == 400
    for answer in (
        get("action", id="c9"),
        get("raw", id="c1", sheet="x"),
        get("file", path="/x"),
        get("message", id="x"),
    ):
        assert answer.status_code == 404
        assert answer.json()["error"]


@pytest.mark.parametrize(
    "output",
    [
        {"answers": [["EUR", "USD"], ['Say "no"']]},
        '{"answers": {"Which?": "EUR, USD", "why": {"answers": ["Say \\"no\\""]}}}',
        {"answers": {"0": "EUR, USD", "1": 'Say "no"'}},
        'User has answered your questions: "Which?"="EUR, USD", "Why?"="Say "no"". You can now continue.',
    ],
)
def test_answers_find_their_questions_in_every_agents_form(output):
    asked = [{"question": "Which?", "options": ["EUR", "EU", {"label": "USD"}]}, {"id": "why", "question": "Why?"}]
    which, why = questions_of({"questions": asked}, output)
    assert [option.chosen for option in which.options] == [True, False, True]
    assert why.answer == 'Say "no"'


def test_json_keeps_its_numbers_as_they_were_spelt(body_of):
    shown = str(body_of("lookup", {}, '{"id": 12345678901234567890123, "price": 1.10}')["sheets"]["result"])
    assert "12345678901234567890123" in shown
    assert "1.10" in shown
