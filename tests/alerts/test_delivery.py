"""Delivery from the outboxes."""

import asyncio
import base64
import hmac
import json
import threading
import time
from datetime import datetime

import pytest
from standardwebhooks import Webhook

from followspot.alerts.senders.http import Poster
from followspot.errors import FollowspotError
from followspot.masking import Masker
from tests.alerts.rig import red, sessions_of
from tests.support.events import info, run
from tests.support.processes import free_port


async def test_several_dispatchers_send_each_notice_once_and_in_order(rig, receiver):
    async with rig(dispatchers=3, storm_cap=100) as own:
        own.commit(*(red(f"s{n}") for n in range(30)))
        assert (await own.drained()).sent == 30
    assert sessions_of(receiver.notices) == [f"s{n}" for n in range(30)]


class Freezer(Masker):
    """Stops its dispatcher's whole loop, as SIGSTOP would, once that has read a notice and before it sends it."""

    def __init__(self):
        super().__init__()
        self.for_rows = self
        self.loop, self.frozen, self.woken = asyncio.new_event_loop(), threading.Event(), threading.Event()

    def text(self, text):
        self.loop.call_soon_threadsafe(lambda: (self.frozen.set(), self.woken.wait(60)))
        return text


@pytest.mark.parametrize("scheme", ["http", "json"])
async def test_a_dispatcher_that_wakes_from_a_freeze_does_not_send_what_it_had_read(rig, receiver, monkeypatch, scheme):
    monkeypatch.setattr("followspot.alerts.lease._SECONDS", 1)
    freezer, table = Freezer(), {"destinations": {"hook": receiver.url.replace("http", scheme)}}

    async def first_dispatcher():
        async with rig(masker=freezer, **table):
            await asyncio.to_thread(over.wait, 60)

    over = threading.Event()
    first = asyncio.create_task(asyncio.to_thread(freezer.loop.run_until_complete, first_dispatcher()))
    try:
        async with rig(dispatchers=0, **table) as own:
            own.commit(red("s"))
            assert await asyncio.to_thread(freezer.frozen.wait, 30)
            async with rig(**table):
                own.commit(run("s", "fixed", "make"))
                await own.drained()
            heard = len(receiver.requests)
            freezer.woken.set()
            own.commit(red("later"))
            assert (await own.drained()).sent == 3
    finally:
        freezer.woken.set()
        over.set()
        await first
        freezer.loop.close()
    assert {b"sessions/later" in request.body for request in receiver.requests[heard:]} == {True}


async def test_retry_after_is_obeyed_and_the_failure_shows_until_it_is_over(rig, receiver):
    receiver.answers = [(429, {"Retry-After": "1"})]
    receiver.status = 404
    async with rig() as own:
        own.commit(red("s"))
        await own.until(lambda rows: rows["hook"].error == "it answered 404 Not Found")
        assert [alert.failures for alert in await own.alert_store.current()] == [{"hook": "it answered 404 Not Found"}]
        receiver.status = 200
        assert (await own.drained()).error is None
        assert [alert.failures for alert in await own.alert_store.current()] == [{}]
    assert receiver.requests[1].time - receiver.requests[0].time >= 1
    assert len({request.headers["Webhook-Id"] for request in receiver.requests}) == 1


async def test_a_notice_that_is_refused_or_too_old_is_dropped_in_plain_sight(rig, receiver):
    receiver.answers = [(500, {}), (400, {})]
    async with rig(give_up_after="1h") as own:
        own.commit(red("old"), at=time.time() - 3601)
        own.commit(red("refused"), red("next"))
        assert (await own.drained()).dropped == 2
        failures = {alert.session_id: alert.failures for alert in await own.alert_store.current()}
    assert sessions_of(receiver.notices) == ["next"]
    assert failures["refused"] == {"hook": "dropped: it answered 400 Bad Request"}


async def test_dead_destinations_delay_no_other(rig, receiver, other_receiver, monkeypatch):
    monkeypatch.setattr("followspot.alerts.senders.http._TIMEOUT", 600)  # or waiting it out would pass too
    other_receiver.open.clear()
    destinations = {"hung": other_receiver.url, "off": f"http://127.0.0.1:{free_port()}/", "hook": receiver.url}
    async with rig(destinations=destinations) as own:
        own.commit(red("a"), red("b"))
        rows = await own.until(lambda rows: rows["hook"].sent == 2 and rows["off"].error)
    assert (rows["hung"].waiting, rows["off"].waiting, rows["off"].error) == (2, 2, "cannot connect")


async def test_a_rule_names_its_destinations(rig, receiver, other_receiver):
    rules = {"red_exit": {"to": []}, "failure_loop": {"threshold": 1, "to": ["pager"]}}
    async with rig(rules=rules, destinations={"hook": receiver.url, "pager": other_receiver.url}) as own:
        own.commit(red("s"))
        await own.until(lambda rows: rows["pager"].sent and not rows["hook"].waiting)
        assert await own.alert_store.firing_count() == 2
    assert ([notice["rule"] for notice in other_receiver.notices], receiver.notices) == (["failure_loop"], [])


async def test_a_storm_becomes_one_summary_and_a_slow_backlog_does_not(rig, receiver):
    async with rig(storm_cap=3, storm_window=0.5) as own:
        for n in range(5):
            own.commit(red(f"slow{n}"), at=time.time() - 60 + n)
        own.commit(*(red(f"s{n}") for n in range(200)))
        await own.drained()
    *singles, summary = receiver.notices
    assert sessions_of(singles) == ["slow0", "slow1", "slow2", "slow3", "slow4", "s0", "s1", "s2"]
    assert (summary["rule"], summary["count"], summary["url"]) == ("storm", 197, "https://spot.example/")
    assert sessions_of(summary["alerts"]) == [f"s{n}" for n in range(3, 200)]


async def test_only_alertmanager_hears_of_an_expiry(rig, receiver, other_receiver):
    async with rig(destinations={"hook": receiver.url, "am": other_receiver.url + "/api/v2/alerts"}) as own:
        own.commit(red("s"), then_pass=86400)
        await own.until(lambda rows: not rows["hook"].waiting and not rows["am"].waiting)
    assert [notice["state"] for notice in receiver.notices] == ["firing"]
    assert [alert["annotations"]["summary"] for (alert,) in other_receiver.notices] == [
        "Exit code 2",
        "Expired: exit code 2",
    ]


async def test_alertmanager_is_told_to_close_what_it_holds_of_a_deleted_session(rig, receiver, other_receiver):
    async with rig(destinations={"hook": receiver.url, "am": other_receiver.url + "/api/v2/alerts"}) as own:
        own.commit(*([info(name, labels={"team": "web"}), *red(name)] for name in ("firing", "unsent", "closed")))
        own.commit(run("closed", "fixed", "make"))
        await own.until(lambda rows: rows["hook"].sent == rows["am"].sent == 4)
        receiver.status = other_receiver.status = 503
        own.commit(run("unsent", "fixed", "make"))
        await own.until(lambda rows: rows["am"].error)
        for name in ("firing", "unsent", "closed"):
            own.forget(name)
        await own.drained()
        other_receiver.status = 200
        await own.drained("am")
        left = {key.decode().split(":")[2] for key in await own.connection.redis.keys("*:alerts:*")}
    posted = [alert for (alert,) in other_receiver.notices]
    assert [alert["labels"] for alert in posted[4:]] == [posted[1]["labels"], posted[0]["labels"]]
    assert datetime.fromisoformat(posted[-1]["endsAt"]).timestamp() <= time.time()
    assert "make" not in str(posted[-1]["annotations"])
    assert left - {"lease", "failures"} == {"destinations", "version"}


async def test_delivery_goes_on_after_redis_has_been_away(rig, receiver, redis_server):
    async with rig() as own:
        own.commit(red("before"))
        await own.drained()
        await asyncio.to_thread(lambda: (redis_server.stop(), redis_server.start()))
        own.commit(red("after"))
        assert sessions_of(await asyncio.to_thread(receiver.wait_for, 2)) == ["before", "after"]


@pytest.mark.parametrize(("secret", "key"), [("plain words", b"plain words"), ("whsec_AAEC", b"\0\1\2")])
async def test_a_notice_is_signed_and_masked(rig, receiver, caplog, secret, key):
    token = "ghp_" + "a1" * 18
    command = f"deploy {token} inhouse-42 ".ljust(480, "x") + f" {token}"
    async with rig(signing_secret=secret, include_output=True, masker=Masker([r"inhouse-\d+"])) as own:
        labelled = info("s", labels={"db_password": "inhouse"})
        own.commit([labelled, *run("s", "c", command, 1, "x" * 9000 + f" denied for {token}")])
        await own.drained()
    ((body, headers, *_),) = receiver.requests
    signed = f"{headers['Webhook-Id']}.{headers['Webhook-Timestamp']}.".encode() + body
    assert headers["Webhook-Signature"] == "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    Webhook("whsec_" + base64.b64encode(key).decode()).verify(body, headers)
    assert ("does not begin with whsec_" in caplog.text) == (secret == "plain words")
    assert json.loads(body)["output"].endswith("denied for ‹masked:github›")
    assert b"ghp_" not in body
    assert b"inhouse" not in body


async def test_apprise_gets_words_that_mention_nobody(rig, receiver):
    receiver.answers = [(500, {})]
    async with rig(destinations={"chat": receiver.url.replace("http", "json")}) as own:
        own.commit(run("s", "c", "make `x` <!channel> @everyone\n[a](https://b.example) &lt;b>", 2))
        await own.drained("chat")
    (sent,) = receiver.notices
    assert (sent["title"], sent["type"]) == ("Exit code 2", "failure")
    first, *_, link = sent["message"].split("\n")
    assert first.replace("\u200b", "_") == "`make ʼxʼ ‹!channel> @_everyone ⏎ [a]_(https:_//b.example) &_lt;b>`"
    assert link == "https://spot.example/sessions/s?action=c"


async def test_notices_that_the_receiver_chokes_on_hold_up_no_others(rig, receiver, monkeypatch):
    monkeypatch.setattr("followspot.alerts.dispatcher._LONGEST_PAUSE", 0.01)
    receiver.chokes_on = b"poison"
    async with rig() as own:
        own.commit(red("poison1"), red("a"), red("poison2"), red("b"))
        own.commit(run("poison1", "fixed", "make"), run("a", "fixed", "make"))
        await own.until(lambda rows: rows["hook"].sent == 3)
        receiver.chokes_on = None
        assert (await own.drained()).dropped == 0
    heard = [(notice["session_id"], notice["state"]) for notice in receiver.notices]
    assert heard[:3] == [("a", "firing"), ("b", "firing"), ("a", "resolved")]
    assert [state for session, state in heard if session == "poison1"] == ["firing", "resolved"]
    assert len(heard) == 6


async def test_a_proxy_that_cannot_be_used_is_named_and_loopback_needs_none(rig, receiver, monkeypatch):
    monkeypatch.setenv("all_proxy", "gopher://127.0.0.1:9")
    with pytest.raises(FollowspotError, match="ALL_PROXY"):
        Poster("http://127.0.0.2/hook")
    async with rig() as own:
        own.commit(red("s"))
        assert (await own.drained()).sent == 1


async def test_a_summary_of_resolved_alerts_says_resolved(rig, receiver):
    async with rig(storm_cap=3, storm_window=0.1) as own:
        earlier = time.time() - 60
        own.commit(*map(red, "abc"), at=earlier)
        own.commit(*(run(name, "fixed", "make") for name in "abc"), at=earlier + 0.05)
        await own.drained()
    assert [(notice["rule"], notice["state"]) for notice in receiver.notices[3:]] == [("storm", "resolved")]


async def test_a_notice_is_deleted_once_every_destination_has_it(rig, receiver, other_receiver):
    other_receiver.status = 503
    async with rig(destinations={"hook": receiver.url, "slow": other_receiver.url}) as own:
        own.commit(red("s"))
        await own.drained()
        other_receiver.status = 200
        assert (await own.drained("slow")).sent == 1
        assert await own.connection.redis.keys("*:alerts:n*") == []


async def test_alertmanager_gets_open_alerts_again_until_they_resolve(rig, receiver, monkeypatch):
    monkeypatch.setattr("followspot.alerts.dispatcher.RESEND_EVERY", 0.05)
    monkeypatch.setattr("followspot.alerts.outbox._BLOCK", 0.05)
    async with rig(destinations={"hook": receiver.url + "/api/v2/alerts"}) as own:
        own.commit(red("a"))
        (first,), _, (again,), *_ = await asyncio.to_thread(receiver.wait_for, 3)
        assert (again["labels"], again["startsAt"]) == (first["labels"], first["startsAt"])
        assert first["endsAt"] < again["endsAt"]
        assert datetime.fromisoformat(again["endsAt"]).timestamp() < time.time() + 300
        own.commit(run("a", "fixed", "make"), red("b"))
        await own.drained()
        heard = len(receiver.notices)
        later = (await asyncio.to_thread(receiver.wait_for, heard + 2))[heard:]
    assert {alert["labels"]["session_id"] for alerts in later for alert in alerts} == {"b"}


async def test_a_muted_session_and_its_subagents_send_both_notices_of_an_alert_or_neither(rig, receiver):
    async with rig() as own:
        own.commit(red("top"), [info("child", parent_id="top")], [info("grandchild", parent_id="child")])
        await own.drained()
        await own.alert_store.mute((await own.alert_store.current())[0], True)
        own.commit(run("top", "fixed", "make"), run("top", "lint", "ruff check", 1), red("grandchild"))
        await own.drained()
        (below,) = await own.alert_store.page(0, 9, session_id="grandchild")
        assert below.muted
        await own.alert_store.mute(below, False)
        own.commit(run("top", "linted", "ruff check"), run("grandchild", "fixed", "make"), red("child"))
        await own.drained()
    heard = [(notice["session_id"], notice["state"]) for notice in receiver.notices]
    assert heard == [("top", "firing"), ("top", "resolved"), ("child", "firing")]


async def test_a_corrected_address_takes_over_the_waiting_notices(rig, receiver):
    async with rig(destinations={}, notify=[f"http://127.0.0.1:{free_port()}/"]) as own:
        own.commit(red("a"), red("b"))
        await own.until(lambda rows: any(row.error for row in rows.values()))
    async with rig(destinations={}, notify=[receiver.url]) as own:
        await own.until(lambda rows: [row.sent for row in rows.values()] == [2])
        assert [alert.failures for alert in await own.alert_store.current()] == [{}, {}]
        assert await own.connection.redis.keys("*:alerts:n*") == []
    assert sessions_of(receiver.notices) == ["a", "b"]


async def test_notices_for_a_removed_destination_wait_in_plain_sight(rig, receiver, other_receiver, caplog):
    receiver.status = 503
    async with rig() as own:
        own.commit(red("s"))
        await own.until(lambda rows: rows["hook"].error)
    async with rig(destinations={"pager": other_receiver.url}) as own:
        rows = await own.until(lambda rows: rows["pager"])
    assert (rows["hook"].waiting, rows["hook"].error) == (1, "it is no longer in the settings")
    assert "notices wait for hook" in caplog.text
    receiver.status = 200
    async with rig() as own:
        assert (await own.drained()).error is None
    assert (sessions_of(receiver.notices), other_receiver.notices) == (["s"], [])
