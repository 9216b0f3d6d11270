"""The session page, as a person finds things on it."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.support.server import session_path


def address(session, query=""):
    return f"/{session_path(session)}{query}"


def query_of(page):
    return {name: values[0] for name, values in parse_qs(urlsplit(page.url).query).items()}


def row(page, call_id):
    return page.locator(f'.feed [data-id="{call_id}"]')


def rows(page):
    return page.locator(".feed .action-row .object")


def selected(page):
    return page.locator('.feed [aria-current="true"]')


def header(page):
    return page.locator(".action-header")


def body(page):
    return page.locator(".action-body")


def lines(page, sheet):
    return page.locator(f'.pane:visible [data-sheet="{sheet}"] .text')


def follow_button(page):
    return page.get_by_role("button", name="Follow", exact=True)


def expect_following(page, following):
    expect(follow_button(page)).to_have_attribute("aria-pressed", str(following).lower())


def style_of(locator, name):
    return locator.evaluate("(element, name) => getComputedStyle(element)[name]", name)


def element_count(page):
    return page.evaluate("document.querySelectorAll('body *').length")
