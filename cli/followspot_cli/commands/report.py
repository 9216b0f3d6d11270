import sys
import time
from collections.abc import Iterator

import click
import msgspec

from followspot.fold.replay import Replay, ReplayedSession
from followspot.fold.views.detail import detail_of
from followspot.sources.inputs import Inputs
from followspot.sources.status import Skip
from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.report import summary
from followspot_cli.terminal import discard_output, inert_json, remark

_RED = 1
_SKIPS_SHOWN = 20


@click.command("report")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print the objects that the server would give.")
@click.option("--fail-on-red", is_flag=True, help="Exit with 1 if a command failed and never passed after.")
@with_settings("prices")
def command(settings: Settings, paths: tuple[str, ...], as_json: bool, fail_on_red: bool) -> int:
    """Print the actions and files of recordings, with no server.

    A PATH is a recording in any known format, a folder to search for them, or - for standard input.
    """
    replay, now = Replay(settings.fold), time.time()
    skipped: list[Skip] = []
    unknown = 0
    for segment in Inputs(paths):
        for event in segment.reading.events:
            event.backfill = True
        replay.take(segment.reading.events, now)
        skipped += segment.skips()
        unknown += segment.reading.unknown
    replay.pass_time(time.time())
    sessions = list(replay.sessions.values())
    try:
        if as_json:
            sys.stdout.buffer.writelines(map(inert_json, _as_json(sessions, skipped, unknown)))
            sys.stdout.flush()
        else:
            summary.show(sessions)
            _warn_of(skipped, unknown)
    except BrokenPipeError:  # as under `head`. Left to click it would exit with 1, which here means red
        discard_output()
    return _RED if fail_on_red and _any_ended_red(replay) else 0


def _as_json(sessions: list[ReplayedSession], skipped: list[Skip], unknown: int) -> Iterator[bytes]:
    """The JSON report in chunks of one session, since raw texts and diffs make it much larger than the rows."""
    yield b'{"sessions":['
    for number, session in enumerate(sessions):
        whole = {
            "actions": [detail_of(action) for action in session.actions()],
            "files": session.files(),
            "turns": [*session.turns.values()],
        }
        yield (b"," if number else b"") + msgspec.json.encode(msgspec.to_builtins(session.row) | whole)
    yield b'],"skipped":%b,"unknown":%d}\n' % (msgspec.json.encode(skipped), unknown)


def _warn_of(skipped: list[Skip], unknown: int) -> None:
    for skip in skipped[:_SKIPS_SHOWN]:
        remark(str(skip))
    if len(skipped) > _SKIPS_SHOWN:
        remark(f"and {len(skipped) - _SKIPS_SHOWN} more skipped lines, which --json lists")
    if unknown:
        remark(f"records of unknown types, passed over: {unknown}")


def _any_ended_red(replay: Replay) -> bool:
    """Whether a session has a command left red, naming each. A subagent whose parent is here does not count."""
    rows = [session.row for session in replay.sessions.values() if session.row.parent_id not in replay.sessions]
    for row in rows:
        if row.counts.still_red and row.last_red:
            what = f"`{row.last_red.command}` exited with {row.last_red.exit_code}"
            remark(f"session {row.id} ended red: {what}")
        elif not row.exit_codes:
            remark(f"session {row.id} has no exit codes, so it cannot be judged")
    return any(row.counts.still_red for row in rows)
