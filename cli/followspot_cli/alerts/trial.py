"""Sends a trial notice."""

import asyncio
import secrets
import time
from contextlib import aclosing

import click
import msgspec

from followspot.alerts.destinations import Destination, sender_for
from followspot.alerts.notices import Notice
from followspot.alerts.senders.base import Attempt, Undelivered
from followspot.alerts.settings import AlertSettings
from followspot.rows import AlertRow

_TRIAL_LIFETIME = 60


async def all_take_it(destinations: list[Destination], settings: AlertSettings, public_url: str) -> bool:
    return all(await asyncio.gather(*(_takes_it(destination, settings, public_url) for destination in destinations)))


async def _takes_it(destination: Destination, settings: AlertSettings, public_url: str) -> bool:
    now = time.time()
    alert = AlertRow(
        id=f"trial-{secrets.token_hex(6)}",
        rule="red_exit",
        state="firing",
        session_id="trial",
        action_id="trial",
        command="followspot alerts test",
        exit_code=1,
        time=now,
        updated=now,
        reason="this is a trial notice, and nothing is wrong",
        url=f"{public_url}/",
    )
    closing = msgspec.structs.replace(alert, state="resolved", updated=now + _TRIAL_LIFETIME)
    try:
        async with aclosing(sender_for(destination, settings)) as sender:
            await sender.send(Notice(alert), Attempt())
            if destination.keeps_state:
                await sender.send(Notice(closing), Attempt())
    except Undelivered as failure:
        click.echo(f"{destination.name}: not delivered: {failure}")
        return False
    click.echo(f"{destination.name}: delivered")
    return True
