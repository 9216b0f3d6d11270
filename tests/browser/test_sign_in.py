from playwright.sync_api import expect

from tests.browser.session_page import address, query_of, selected, style_of


def test_signing_in_says_what_is_wrong_and_keeps_the_action(browser, server, showcase, serious_faults):
    with browser.new_context(locale="ru-RU") as context:
        page = context.new_page()
        page.goto(server.url + address(showcase, '?action=failed&note="><b>'))
        assert style_of(page.locator("main"), "borderRadius") == "10px"
        expect(page.get_by_role("alert")).to_have_count(0)

        ingest_token = (server.data_dir / "ingest-token").read_text().strip()
        for token, refusal in [("wrong", "Токен неверный"), (ingest_token, "только для отправки")]:
            page.get_by_label("Токен").fill(token)
            page.get_by_role("button", name="Войти").click()
            expect(page.get_by_role("alert")).to_contain_text(refusal)
        assert not serious_faults(page)

        page.get_by_label("Токен").fill(server.token)
        page.keyboard.press("Enter")
        expect(selected(page)).to_have_attribute("data-id", "failed")
        assert query_of(page) == {"action": "failed", "note": '"><b>'}


def test_it_is_in_english_for_any_other_language(browser, server):
    with browser.new_context(locale="de-DE") as context:
        page = context.new_page()
        page.goto(server.url)
        expect(page.get_by_role("button", name="Sign in")).to_be_visible()
