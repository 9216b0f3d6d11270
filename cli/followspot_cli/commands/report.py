import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import click
import msgspec

from followspot.errors import FollowspotError
from followspot.fold.replay import Replay, ReplayedSession
from followspot.fold.views.detail import detail_of
from followspot.masking import Masker
from followspot.sources.inputs import Inputs
from followspot.sources.status import Skip
from followspot_cli.config.options import with_settings
from followspot_cli.config.settings import Settings
from followspot_cli.report.families import families_in
from followspot_cli.report.gate import Gate, fails
from followspot_cli.report.summary import in_full, in_short
from followspot_cli.terminal import discard_output, echo, inert_json, remark
from followspot_ui.documents.formats import FORMATS

_FAILED = 1
_SKIPS_SHOWN = 20


@click.command("report")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "short", "json", *FORMATS]),
    help="What to print.  [default: text, or short for a folder of several sessions]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the objects that the server would give: --format json.")
@click.option("--session", "prefix", metavar="ID", help="Only this session and its subagents. A prefix will do.")
@click.option("--fail-on", type=click.Choice(get_args(Gate)), multiple=True, help="Exit with 1 on this. Repeatable.")
@click.option("--fail-on-red", is_flag=True, help="Exit with 1 if any command failed and never passed after.")
@with_settings("prices", "secret_pattern")
def command(
    settings: Settings,
    paths: tuple[str, ...],
    form: str | None,
    as_json: bool,
    prefix: str | None,
    fail_on: tuple[Gate, ...],
    fail_on_red: bool,
) -> int:
    """Print the verdicts, actions and files of recordings, with no server.

    A PATH is a recording in any known format, a folder to search for them, or - for standard input.
    """
    if as_json and form not in (None, "json"):
        raise FollowspotError(f"give either --json or --format {form}")
    masker = Masker(settings.secret_pattern)
    replay, skipped, unknown = _replayed(paths, settings)
    sessions = families_in(replay, prefix)
    if form is None:
        is_folder = len(sessions) > 1 and any(Path(path).is_dir() for path in paths)
        form = "json" if as_json else "short" if is_folder else "text"
    try:
        if form == "json":
            shown = {member.row.id for session in sessions for member in session.family()}
            replayed = [session for session in replay.sessions.values() if session.row.id in shown]
            sys.stdout.buffer.writelines(map(inert_json, _as_json(replayed, skipped, unknown)))
        elif form in FORMATS:
            sys.stdout.buffer.write(FORMATS[form].write(sessions, masker).encode())
        else:
            echo("\n".join((in_short if form == "short" else in_full)(sessions)) or "No sessions.")
        sys.stdout.flush()
    except BrokenPipeError:  # as under `head`. Left to click it would exit with 1, which here means a failure
        discard_output()
    if form != "json":
        _warn_of(skipped, unknown)
    return _FAILED if (fail_on or fail_on_red) and fails(sessions, fail_on, masker, on_red=fail_on_red) else 0


def _replayed(paths: tuple[str, ...], settings: Settings) -> tuple[Replay, list[Skip], int]:
    """The sessions, the lines that were skipped, and the number of records of unknown types."""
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
    return replay, skipped, unknown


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
