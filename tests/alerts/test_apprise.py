"""Apprise's services, each played by a receiver on loopback."""

import re

import apprise
import pytest

from followspot.alerts.destinations import destinations_of
from followspot.alerts.settings import AlertSettings
from tests.alerts.rig import red
from tests.support.events import info, run

DISCORD = "discord.com/api/webhooks/123456789012345678/" + "a" * 68


def ntfy(receiver, *topics):
    return {"hook": f"ntfy://127.0.0.1:{receiver.server_port}/{'/'.join(topics)}?mode=private&image=no"}


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr("apprise.url.URLBase.throttle", lambda *_, **__: None)
    monkeypatch.setattr("followspot.alerts.dispatcher._FIRST_PAUSE", 0.01)


async def test_a_bad_recipient_costs_the_others_no_repeat_and_no_delay(rig, receiver):
    receiver.chokes_on = b'"topic": "bad"'
    async with rig(dispatchers=2, destinations=ntfy(receiver, "one", "bad", "two")) as own:
        own.commit(red("a"), red("b"))
        row = await own.drained()
    assert sorted(notice["topic"] for notice in receiver.notices) == ["one", "one", "two", "two"]
    assert row.error == "only some of the recipients have it: it answered 500 Internal Server Error"


async def test_a_rate_limit_is_waited_out_and_only_the_recipient_that_met_it_is_tried_again(rig, receiver):
    receiver.answers = [(200, {}), (429, {"Retry-After": "1"}), *[(429, {})] * 4]
    async with rig(destinations=ntfy(receiver, "one", "two")) as own:
        own.commit(red("a"))
        assert (await own.drained()).dropped == 0
    assert sorted(notice["topic"] for notice in receiver.notices) == ["one", "two"]
    assert receiver.requests[2].time - receiver.requests[1].time >= 1


@pytest.mark.parametrize("limit", [160, 500])
async def test_a_long_notice_is_shortened_to_the_services_limit_and_keeps_its_link(rig, receiver, monkeypatch, limit):
    monkeypatch.setattr("apprise.plugins.ntfy.NotifyNtfy.body_maxlen", limit)
    async with rig(destinations=ntfy(receiver, "one"), include_output=True) as own:
        own.commit([info("s", title="word " * 90), *run("s", "c", "make " + "all " * 100, 2, "error " * 200)])
        await own.drained()
    (sent,) = receiver.notices
    assert len(sent["message"]) <= limit
    assert re.fullmatch(r"`make all [^`]*`\n.*https://spot.example/sessions/s\?action=c", sent["message"], re.DOTALL)


async def test_a_pasted_discord_address_gets_discords_format(rig, receiver, monkeypatch):
    monkeypatch.setattr("apprise.plugins.discord.NotifyDiscord.notify_url", receiver.url)
    address = f"https://{DISCORD}"
    assert destinations_of(AlertSettings(), [address])[0].kind == "apprise"  # or it would go to the real host
    assert apprise.Apprise.instantiate(address).notify_url == receiver.url
    async with rig(destinations={"hook": address}) as own:
        own.commit(red("s"))
        await own.drained()
    assert "Exit code 2" in receiver.notices[0]["content"]


@pytest.mark.parametrize(
    ("address", "kind"),
    [
        (f"https://canary.{DISCORD}?thread_id=1", "apprise"),
        ("https://hooks.slack.com/services/T00000000/B00000000/" + "X" * 24, "apprise"),
        (f"https://{DISCORD}/slack", "webhook"),
        ("https://hooks.example/notify/token", "webhook"),
    ],
)
def test_only_a_chat_services_own_https_address_goes_through_apprise(address, kind):
    (destination,) = destinations_of(AlertSettings(), [address])
    assert destination.kind == kind
