"""Phones, both languages, both themes, and people who do not see colour or the screen."""

import pytest
from playwright.sync_api import expect

from tests.browser.session_page import address, body, header, row


def test_on_a_phone_the_inspector_is_a_bottom_sheet(visit, showcase, serious_faults):
    page = visit(address(showcase, "?action=fragment-read"), phone=True)
    expect(body(page)).to_contain_text("def total")
    sheet, feed = page.locator(".inspector").bounding_box(), page.locator(".feed").bounding_box()
    assert (sheet["x"], sheet["width"], round(sheet["y"] + sheet["height"])) == (0, 390, 844)
    assert feed["y"] + feed["height"] <= sheet["y"] + 1
    for place in (row(page, "fragment-read"), header(page)):
        expect(place.locator(".path-name")).to_have_text("/totals.py")
        expect(place.locator(".path-name")).to_be_in_viewport(ratio=0.99)
    for control in page.locator(":is(.app-bar, .summary, .toolbar) :is(button, a, select, li):visible").all():
        expect(control).to_be_in_viewport(ratio=0.99)
    assert serious_faults(page) == []

    handle = page.get_by_role("button", name="Change the inspector's height")
    handle.tap()
    assert page.locator(".inspector").bounding_box()["height"] > 700
    handle.tap()
    expect(header(page)).not_to_be_in_viewport()
    row(page, "write").tap()
    expect(header(page)).to_contain_text("Wrote cart.py")
    expect(header(page)).to_be_in_viewport()

    handle.hover()
    page.mouse.down()
    page.mouse.move(250, 120, steps=3)
    page.mouse.up()
    expect(page.locator(".inspector")).to_have_attribute("data-height", "full")


def test_russian_follows_the_browser_and_the_switch_is_remembered(visit, showcase):
    page = visit(address(showcase, "?action=write"), locale="ru-RU")
    expect(page.locator("html")).to_have_attribute("lang", "ru")
    expect(header(page)).to_contain_text("Записал cart.py")
    expect(body(page)).to_contain_text("против версии, прочитанной раньше в этой сессии")
    expect(row(page, "failed")).to_contain_text("код выхода 2")
    expect(row(page, "todo")).to_contain_text("готово 1 из 2")
    expect(page.locator(".metrics li")).to_contain_text(["1 ход", "22 действия", "4 файла"])
    page.get_by_role("tab", name="Файлы (4)").click()
    expect(page.locator(".file-row .file-caption")).to_have_text(
        ["изменён 2 раза", "прочитан 1 раз", "создан", "удалён"]
    )

    page.get_by_role("button", name="English").click()
    expect(page.locator(".file-row .file-caption").first).to_have_text("modified 2 times")
    page.reload()
    expect(page.get_by_role("tab", name="Files (4)")).to_be_visible()


def test_the_theme_follows_the_system_and_has_a_switch(visit, showcase):
    page = visit(address(showcase), color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.get_by_role("button", name="Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_serious(visit, showcase, serious_faults, theme):
    page = visit(address(showcase), color_scheme=theme)
    for call_id, sign in [("failed", ".terminal"), ("write", "ins"), ("misshapen", ".action-error")]:
        row(page, call_id).click()
        expect(page.locator(f".action-pane {sign}")).to_be_visible()
        expect(header(page).locator(".action-title")).to_have_text(
            row(page, call_id).locator(".action-title").text_content()
        )
        assert serious_faults(page) == []
    page.get_by_role("tab", name="Files (4)").click()
    expect(page.locator(".file-row")).to_have_count(4)
    assert serious_faults(page) == []


def test_status_never_rests_on_colour_alone(visit, showcase):
    page = visit(address(showcase, "?action=ok"))
    words = {"ok": "exit code 0", "failed": "exit code 2", "misshapen": "error", "pending": "waiting for a result"}
    shapes = set()
    for call_id, status in words.items():
        expect(row(page, call_id)).to_contain_text(status)
        shapes.add(row(page, call_id).locator(".status-sign path").get_attribute("d"))
    assert len(shapes) == len(words)

    def drawn(status, name):
        mark = page.locator(f'.summary .mark[data-status="{status}"]').first
        return mark.evaluate("(mark, name) => getComputedStyle(mark, '::before')[name]", name)

    assert drawn("red", "height") != drawn("ok", "height")
    assert drawn("pending", "boxShadow") != drawn("ok", "boxShadow")
