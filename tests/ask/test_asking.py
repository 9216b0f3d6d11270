"""Questions through the route and the command, with a scripted model."""

import asyncio
import json

import httpx
import pytest

from followspot.ask.asker import Asker
from followspot.ask.log import QuestionLog
from followspot.ask.model import Model
from followspot.ask.settings import AskSettings
from followspot.masking import Masker
from tests.support.chat_model import HANG, ChatModel, calls, chunk, says
from tests.support.events import run
from tests.support.processes import followspot
from tests.support.server import Server
from tests.support.waiting import eventually

KEY = "the-key-of-the-model"
SECRET = "ghp_" + "a1B2" * 9
SETTINGS = """
[ask]
steps = 3
{more}
[prices.scripted]
input = 10
output = 100
"""


@pytest.fixture(scope="module")
def model():
    with ChatModel() as scripted:
        yield scripted


def start(server, model, more=""):
    (config := server.home / "config.toml").write_text(SETTINGS.format(more=more))
    flags = ["--model-url", model.url, "--model", "scripted", "--config", config]
    return server.start(*flags, FOLLOWSPOT_MODEL_KEY=KEY, FOLLOWSPOT_VIEW_TOKEN="the-view-token-1234")


@pytest.fixture(scope="module")
def asked(tmp_path_factory, model):
    with Server(tmp_path_factory.mktemp("ask")) as server:
        start(server, model).post(*run("s", "c", "make deploy", 2, f"{SECRET} quota exceeded"), *run("other", "c"))
        server.settled("s", 1)
        server.settled("other", 1)
        yield server


def post(server, question="What failed?", token=None, **scope):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return server.http.post("/api/v1/ask", params=scope, json={"question": question}, headers=headers)


def ask(server, question="What failed?", **scope):
    response = post(server, question, **scope)
    assert response.status_code == 200, response.text
    return [json.loads(line) for line in response.text.splitlines()]


def test_an_answer_streams_is_checked_priced_and_logged(asked, model):
    model.will(calls("search", {"q": "quota"}), says("It was refused ", '[#2 "quota exceeded"], twice [#7].'))

    *lines, answer = ask(asked, f"Why did {SECRET} fail?", session="s")

    assert [line.get("tool") or line["text"][:6] for line in lines] == ["get_verdict", "search", "It was", '[#2 "q']
    assert lines[1]["result"] == model.requests[1]["messages"][-1]["content"]
    cited = [(one["number"], one["action_id"], one["verified"]) for one in answer["citations"]]
    assert cited == [(2, "c", True), (7, None, False)]
    assert "a1B2" not in json.dumps(model.requests)
    assert (model.requests[0]["path"], model.requests[0]["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert answer["error"] is None
    assert answer["usage"]["input"] > 1000, "a reply that states no usage is estimated"
    assert answer["cost"]["usd"] == pytest.approx(
        (answer["usage"]["input"] * 10 + answer["usage"]["output"] * 100) / 1e6
    )
    logged = asked.get("questions")["questions"][0]
    assert logged == answer | {"steps": [step | {"result": None} for step in answer["steps"]]}


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        (calls("search", '{"q": '), "not a JSON object"),
        (calls("rm", {}), "there is no tool 'rm'"),
        (calls("get_feed", {"session_id": "other"}), "no such session among"),
    ],
)
def test_a_wrong_call_gets_its_reason_and_the_model_goes_on(asked, model, wrong, reason):
    model.will(wrong, says("I cannot tell."))

    assert ask(asked, session="s")[-1]["text"] == "I cannot tell."
    assert reason in model.last_result()["error"]


@pytest.mark.parametrize(
    ("replies", "text", "error"),
    [
        (
            [(401, json.dumps({"error": {"message": f"bad {KEY}"}}))],
            "",
            "401: bad ‹masked›; check FOLLOWSPOT_MODEL_KEY",
        ),
        ([(429, "<html>")], "", "429: Too Many Requests; it limits requests"),
        ([(200, '{"choices": []}')], "", "ended its reply early"),
        ([(200, "<html>")], "", "is --model-url that of its API?"),
        ([(400, '{"object": "error", "message": "the context is full"}')], "", "400: the context is full"),
        ([(422, '[{"error": {"detail": "no tools"}}]')], "", "422: no tools"),
        ([[chunk(content="Half")]], "Half", "ended its reply early"),
        ([[chunk(content="Half"), {"error": {"message": "overloaded"}}]], "Half", "failed: overloaded"),
        ([["not JSON"]], "", "no chat completion"),
        ([[chunk(content="Half"), chunk("length")]], "Half", "cut the answer short"),
        ([[chunk(content="x" * 30_001), HANG]], "x" * 30_001, "cut off at 30,000 characters"),
        ([says("")], "", "empty answer"),
        ([calls("rm", {})] * 3, "", "within ask.steps, which is 3; its last call failed, since there is no tool"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_failing_server_gives_a_clear_message(asked, model, replies, text, error):
    model.will(*replies)

    answer = ask(asked)[-1]

    assert error in answer["error"]
    assert answer["text"] == text


def test_a_server_that_does_not_stream_is_read_whole(asked, model):
    def whole(reason, **message):
        return 200, json.dumps({"choices": [{"message": message, "finish_reason": reason}]}, indent=1)

    call = {"id": "t", "function": {"name": "search", "arguments": {"q": "quota"}}}
    model.will(whole("tool_calls", content=None, tool_calls=[call]), whole("stop", content="The quota."))

    answer = ask(asked)[-1]

    assert (answer["text"], answer["error"]) == ("The quota.", None)
    assert model.last_result()["hits"][0]["action_id"] == "c"


def test_a_server_that_rejects_stream_options_is_asked_without_them(asked, model):
    model.will((422, '{"detail": "stream_options is not permitted"}'), ["", chunk(content="Yes."), "[DONE]"])

    answer = ask(asked)[-1]

    assert (answer["text"], answer["error"]) == ("Yes.", None)
    assert ["stream_options" in request for request in model.requests] == [True, False]


def test_a_hung_model_holds_up_nothing_and_leaving_stops_it(asked, model):
    model.will([chunk(content="Let me"), HANG])

    with asked.http.stream("POST", "/api/v1/ask", json={"question": "Hang?"}) as response:
        lines = response.iter_lines()
        assert any("Let me" in line for line in lines)
        asked.post(*run("meanwhile", "c"))
        asked.settled("meanwhile", 1)

    assert model.left.wait(30)
    logged = eventually(lambda: [one for one in asked.get("questions")["questions"] if one["question"] == "Hang?"])
    assert [(one["text"], one["error"]) for one in logged] == [("Let me", "it was stopped")]


def test_a_question_that_is_stopped_before_any_reply_still_counts(asked, model):
    model.will(HANG)
    before = asked.http.get("/page/ask").json()["spend"]["tokens"]

    with asked.http.stream("POST", "/api/v1/ask", json={"question": "Silent?"}):
        eventually(lambda: model.requests)

    eventually(lambda: asked.http.get("/page/ask").json()["spend"]["tokens"] > before + 500)


async def test_questions_that_were_admitted_together_keep_to_the_limit(asked, model, connection):
    model.will(*[HANG] * 5)
    asker = Asker(Model(model.url, "m", "", is_local=True), QuestionLog(connection), AskSettings(), {}, Masker())

    async with httpx.AsyncClient(base_url=asked.url, headers=asked.http.headers, trust_env=False) as api:
        questions = [asker.ask("Why?", {}, None, api) for _ in range(5)]
        firsts = [await anext(question) for question in questions]
        await asyncio.to_thread(eventually, lambda: len(model.requests) >= 4)
        await asker.aclose()
        for question in questions:
            await question.aclose()

    assert [line.error for line in firsts] == [
        *[None] * 4,
        "4 questions are being answered already; try again in a moment",
    ]


def test_the_view_token_may_not_spend(asked):
    response = post(asked, token="the-view-token-1234")
    assert (response.status_code, "ask.viewers" in response.text) == (403, True)


def test_a_bad_question_is_refused_with_its_cause(asked):
    assert post(asked, "").status_code == 400
    assert post(asked, session="none").status_code == 404
    assert "colour" in post(asked, colour="red").json()["error"]


def test_it_is_off_until_a_model_is_named(server):
    response = post(server)
    assert (response.status_code, "--model-url" in response.text) == (409, True)


def test_the_limits_on_time_tokens_and_the_day(own_server, model):
    start(own_server, model, "viewers = true\nseconds = 3\ntokens = 50000\ndaily_usd = 1")
    greedy = calls("list_sessions", {}) + says(tokens=(49_900, 0))[-1:]
    model.will([HANG], greedy, says("Dear.", tokens=(0, 10_000)))

    assert "within ask.seconds" in ask(own_server, token="the-view-token-1234")[-1]["error"]
    assert "would pass ask.tokens" in ask(own_server)[-1]["error"]
    assert ask(own_server)[-1]["text"] == "Dear."
    refusal = post(own_server)
    assert (refusal.status_code, "ask.daily_usd" in refusal.text) == (429, True)


def test_the_command_prints_an_inert_answer_and_its_sources(asked, model):
    model.will(says('Refused\x1b[2J [#1]\nand [#1 "made up"] [#5]'), (500, ""))
    arguments = ["ask", "What", "failed?", "--session", "s", "--to", asked.url]

    done, failed = followspot(asked.home, *arguments), followspot(asked.home, *arguments)

    assert done.stdout.splitlines() == [
        r"Refused\x1b[2J [#1]",
        'and [#1 "made up"] [#5]',
        "",
        f"[#1] {asked.url}/sessions/s the quoted words are not there",
        "[#5] not in the record",
    ]
    assert "scripted, 1,100 tokens, $0.02" in done.stderr
    assert (failed.returncode, "answered 500" in failed.stderr) == (2, True)
