"""Sessions as `report` prints them: a line an action, then the files."""

from collections.abc import Iterable, Iterator

import click

from followspot.fold.replay import ReplayedSession
from followspot.rows import RED, ActionRow, FileRow, MessageRow, SessionRow
from followspot.util.text import clip, first_line
from followspot_cli.terminal import counted, echo, inert

_TEXT_LENGTH = 120


def show(sessions: Iterable[ReplayedSession]) -> None:
    text = "\n\n".join("\n".join(_lines(session)) for session in sessions)
    echo(text or "No sessions.")


def _lines(session: ReplayedSession) -> Iterator[str]:
    yield from heading(session.row)
    for row in session.feed.values():
        if isinstance(row, ActionRow):
            yield action_line(row, session.row.exit_codes)
        elif _is_prompt(row):
            yield prompt_line(row)
    if files := session.files():
        yield click.style(f"\n  Files ({len(files)})", bold=True)
        yield from map(_file, files)


def heading(row: SessionRow) -> Iterator[str]:
    counts = row.counts
    yield click.style(inert(f"{row.title} ({row.id})" if row.title else row.id), bold=True)
    about = (row.agent, row.model, row.cwd, row.parent_id and f"subagent of {row.parent_id}", row.state)
    yield inert("  " + ", ".join(filter(None, about)))
    actions = counted(counts.actions, "action")
    red = f"{counts.red} red ({counts.still_red} still)" if counts.red else "0 red"
    yield f"  {actions}, {red}, {counts.pending} pending{_change(counts.added, counts.removed)}"
    if not row.exit_codes:
        yield "  This recording has no exit codes: a command that is done may have failed."


def _is_prompt(row: MessageRow) -> bool:
    return row.role == "user" and not row.housekeeping


def prompt_line(row: MessageRow) -> str:
    return click.style(f"\n  > {excerpt(row.text)}", bold=True)


def action_line(row: ActionRow, exit_codes: bool) -> str:
    word = "done" if row.status == "ok" else row.status
    status = word if row.exit_code is None else f"exit {row.exit_code}"
    is_unsure = row.status == "pending" or (row.kind == "terminal" and row.exit_code is None and not exit_codes)
    colour = "red" if row.status in RED else "yellow" if is_unsure else "green"
    what = f"{row.verb.replace('_', ' ')} {excerpt(row.object or '')}".rstrip()
    line = f"  {click.style(f'{status:<9}', fg=colour)} {what}{_change(row.added, row.removed)}"
    return f"{line}\n  {'':<9} {click.style(excerpt(row.error), dim=True)}" if row.error else line


def _file(file: FileRow) -> str:
    return f"  {file.state:<9} {inert(file.path)}{_change(file.added, file.removed)}"


def _change(added: int, removed: int) -> str:
    return f"  +{added} -{removed}" if added or removed else ""


def excerpt(text: str) -> str:
    return inert(clip(first_line(text), _TEXT_LENGTH))
