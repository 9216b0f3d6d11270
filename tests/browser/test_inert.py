"""Whatever an agent writes stays text. `visit` also fails on any request to another host."""

from playwright.sync_api import expect

from tests.browser.session_page import address, body, header, lines, row
from tests.support.events import info, message, run, use

MARKUP = "<img src=x onerror=window.ran=1><script>window.ran=1</script>"
ESCAPES = "\x1b]0;a title\x07\x1b]8;;javascript:window.ran=1\x1b\\link\x1b]8;;\x1b\\\x1b[2J"
MARKDOWN = "[run](javascript:window.ran=1) [file](file:///tmp/a) ![picture](https://images.example/a.png)"


def test_markup_links_images_and_escapes_stay_inert_in_every_field(visit, server, session_id):
    s, text = session_id, f"{MARKUP} {MARKDOWN} {ESCAPES}"
    arguments = {
        "bash": {"command": text, "cwd": text},
        "read": {"file_path": text},
        "write": {"file_path": f"{text}.html", "content": text},
        "execute": {"code": text},
        "question": {"question": text, "options": [{"label": text, "description": text}]},
        "plan_exit": {"plan": text},
        "todo_update": {"todos": [{"content": text, "status": "constructor"}]},
        "webfetch": {"url": f"javascript:window.ran=1//{MARKUP}"},
    }
    server.post(
        info(s, title=text, agent=text, cwd=text, labels={text: text}),
        message(s, text, "assistant", model=text),
        *(event for tool in arguments for event in use(s, tool, tool, arguments[tool], text)),
        *use(s, "named", text, {text: text}, f"Error: {text}"),
    )
    page = visit(address(s))
    expect(page.locator(".message a")).to_have_text(["picture"])

    def expect_inert():
        expect(page.locator("main :is(img, script, iframe, style)")).to_have_count(0)
        targets = page.locator("main a").evaluate_all("(links) => links.map((link) => link.protocol)")
        assert set(targets) <= {"http:", "https:"}
        assert "\x1b" not in page.locator("main").text_content()
        assert page.evaluate("window.ran") is None

    for call_id in [*arguments, "named"]:
        row(page, call_id).click()
        expect(header(page).locator("code")).to_contain_text(call_id if call_id in arguments else MARKUP)
        expect(body(page)).to_contain_text(MARKUP)
        expect_inert()
    page.get_by_text("Call and result as they are").click()
    expect(page.locator(".raw")).to_contain_text("␛]0;a title␇")
    page.get_by_role("tab", name="Files (2)").click()
    expect(page.locator(".file-row:not(.shell-changes *)")).to_have_count(2)
    expect_inert()


def test_the_policy_would_stop_markup_that_slipped_through(visit, showcase):
    page = visit(address(showcase))
    attempt = "() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.name } }"
    assert page.evaluate(attempt) == "TypeError"


def test_masks_are_chips_and_reordering_characters_show(visit, server, session_id):
    server.post(*run(session_id, "c1", "echo ‹masked:api-key› \u202etxt.sh", output="\x1b[1m‹masked›"))
    page = visit(address(session_id))
    for place in (row(page, "c1"), lines(page, "command")):
        expect(place.locator(".masked")).to_have_text("api-key")
        expect(place).to_contain_text("<U+202E>txt.sh")
    expect(lines(page, "output").locator(".masked")).to_have_text("masked")
