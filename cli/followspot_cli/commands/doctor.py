import asyncio
from collections.abc import Iterable, Iterator

import click

from followspot.errors import FollowspotError, Unavailable
from followspot.util.text import inert
from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.doctor import hook, machine, server
from followspot_cli.doctor.findings import Finding
from followspot_cli.remote.address import NeverRan, find_remote, to_option

Section = tuple[str, Iterable[Finding]]

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command("doctor")
@to_option
@with_settings("data_dir", "redis", "watch", "no_discover", "notify")
def command(settings: Settings, to: str | None) -> int:
    """Say what works, what does not, and what to do about it.

    It looks at this machine's agent folders and Redis, and asks the running server about its archive, its
    log, its destinations and what it skipped. It changes nothing, and exits 1 if it finds a problem.
    """
    problems = 0
    for title, findings in (*_of_machine(settings, to), *_of_server(settings, to)):
        click.secho(title, bold=True)
        for level, fact, advice in findings:
            problems += level == "problem"
            click.echo(f"  {click.style(f'{level:8}', fg=_COLOURS[level])}{inert(fact)}")
            if advice:
                click.secho(f"{'':10}{advice}", dim=True)
    return 1 if problems else 0


def _of_machine(settings: Settings, to: str | None) -> Iterator[Section]:
    yield "Agents", [*machine.agent_folders(settings), *hook.claude_code_hook()]
    if settings.redis:
        yield "Redis", asyncio.run(machine.named_redis(settings.redis))
    elif not to:
        yield "Redis", machine.own_redis(settings)


def _of_server(settings: Settings, to: str | None) -> Iterator[Section]:
    try:
        remote = find_remote(settings, to, "view")
        status, destinations = server.ask(remote)
    except (Unavailable, NeverRan) as error:
        advice = "Start it with `followspot`, then run this again to see the log and what was skipped."
        yield "Server", [Finding("problem", str(error)) if to else Finding("note", "it is not running", advice)]
        yield "Destinations", machine.configured_destinations(settings)
    except FollowspotError as error:
        yield "Server", [Finding("problem", str(error))]
    else:
        yield "Server", server.health(remote, status)
        yield "Archive", server.archive(status)
        yield "Log", server.log(status)
        yield "Skipped", server.skipped(status)
        if destinations is not None:
            yield "Destinations", server.delivery(destinations)
