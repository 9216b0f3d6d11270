"""The Ask page, with a scripted model."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.chat_model import HANG, ChatModel, calls, chunk, says
from tests.support.events import info, run
from tests.support.server import Server

MARKUP = "<b>bold</b> ![pixel](http://127.0.0.1:9/x.png) [run](javascript:alert(1))"


@pytest.fixture(scope="module")
def model():
    with ChatModel() as scripted:
        yield scripted


@pytest.fixture(scope="module")
def asked(tmp_path_factory, model):
    with Server(tmp_path_factory.mktemp("ask")) as server:
        server.start("--model-url", model.url, "--model", "gpt-5")
        server.post(
            info("s", cwd="/srv/shop"), *run("s", "red", "make deploy", 2, "quota exceeded"), *run("s", "ls", "ls")
        )
        server.post(info("other", cwd="/srv/blog"), *run("other", "c"))
        server.settled("s", 2)
        server.settled("other", 1)
        yield server


def put(page, question):
    page.get_by_label("Your question").fill(question)
    page.keyboard.press("Enter")


def test_an_answer_is_inert_and_its_citation_opens_the_action(visit, asked, model, serious_faults):
    model.will(calls("search", {"q": "quota"}), says(f'It was **refused** [#2 "quota exceeded"], twice [#9]. {MARKUP}'))
    page = visit("/sessions/s", on=asked)
    page.get_by_role("link", name="Ask").click()
    expect(page.get_by_label("This session")).to_be_checked()

    put(page, "Why did it fail?")

    answer = page.locator(".ask-outcome")
    expect(answer.locator("strong")).to_have_text("refused")
    expect(answer.locator(".citation")).to_have_text(["2", "9?"])
    expect(answer).to_contain_text("Not in the record")
    expect(answer.locator("b, img, a[href^=javascript]")).to_have_count(0)
    expect(answer.locator(".answer-spend")).to_contain_text("$")
    answer.get_by_text("What the model was given").click()
    answer.get_by_text('search {"q":"quota"}').click()
    expect(answer.locator("pre:visible")).to_have_text(model.requests[1]["messages"][-1]["content"])
    assert serious_faults(page) == []
    answer.locator("a.citation").click()
    expect(page).to_have_url(re.compile(r"/sessions/s\?action=red"))
    page.go_back()
    page.locator(".ask-log").get_by_text("Why did it fail?").click()
    expect(page.locator(".ask-log .citation")).to_have_count(2)


def test_a_question_keeps_to_the_filter_streams_and_can_be_stopped(visit, asked, model):
    model.will([chunk(content="So far"), HANG])
    page = visit("/?project=blog", on=asked)
    page.get_by_role("link", name="Ask").click()
    page.get_by_role("button", name="Why did last night's runs fail?").click()
    page.get_by_role("button", name="Ask", exact=True).click()

    expect(page.locator(".ask-outcome")).to_contain_text("So far")
    page.get_by_role("button", name="Stop").click()

    expect(page.get_by_role("alert")).to_have_text("Stopped.")
    assert model.left.wait(30)
    given = model.requests[0]["messages"][-1]["content"]
    assert ("/srv/blog" in given, "/srv/shop" in given) == (True, False)


def test_a_refusal_is_explained(visit, asked, model):
    model.will((401, ""))
    page = visit("/ask", on=asked, phone=True)

    put(page, "Anything?")

    expect(page.get_by_role("alert")).to_contain_text("check FOLLOWSPOT_MODEL_KEY")


def test_the_page_says_how_to_turn_it_on(visit):
    expect(visit("/ask", locale="ru").locator(".empty")).to_contain_text(re.compile("выключены.*--model-url"))
