from playwright.sync_api import expect

from tests.browser.session_page import address
from tests.support.events import call, info, use


def changing(session, path="/app/cart.py", **facts):
    write = use(session, "w", "write", {"file_path": path, "content": "x\n"})
    return [info(session, title=f"The {session}", cwd="/app", **facts), *write, call(session, "busy")]


def test_working_sessions_that_change_one_file_are_warned_of_and_the_file_lists_them_all(visit, own_server):
    own_server.start().post(
        *changing("first"),
        *changing("second"),
        *changing("finished"),
        {"type": "session_end", "session_id": "finished"},
        *changing("remote", labels={"host": "ci"}),
        *changing("parent", "/app/own.py"),
        *changing("subagent", "/app/own.py", parent_id="parent"),
    )
    for session in ("first", "second", "finished", "remote", "parent", "subagent"):
        own_server.settled(session, actions=2, pending=1)

    page = visit("/", on=own_server)
    page.get_by_text("Sessions at work have changed the same file (1)").click()
    expect(page.locator(".overlaps a")).to_have_count(2)
    page.locator(".overlaps").get_by_role("link", name="The first").click()

    expect(page.locator(".summary .overlaps li")).to_have_text(["cart.pyThe second"])
    others = page.locator(".file-sessions .child-name")
    expect(others).to_have_count(3)
    assert set(others.all_inner_texts()) == {"The second", "The finished", "The remote"}

    with page.expect_response(lambda response: "page/overlaps" in response.url) as answer:
        page.goto(own_server.url + address("parent"))
    assert answer.value.json() == {"overlaps": []}
