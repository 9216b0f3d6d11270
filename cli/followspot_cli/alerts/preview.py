"""The notices that the rules would have sent for recordings, as text or as JSON."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

import click
import msgspec

from followspot.alerts.notices import Notice
from followspot.alerts.preview import Rehearsal, rehearse
from followspot.alerts.routing import Routing
from followspot.alerts.senders.format import headline
from followspot.events import Event
from followspot.fold.alerting.lifecycle import AlertChange
from followspot.fold.settings import FoldSettings
from followspot.masking import Masker
from followspot.sources.inputs import Inputs
from followspot.util.text import clip, inert, last_part
from followspot_cli.terminal import echo, remark

_LINE_LENGTH = 100


def rehearsed(
    paths: tuple[str, ...], settings: FoldSettings, routing: Routing, masker: Masker, public_url: str
) -> list[Rehearsal]:
    """Replays the recordings, and keeps the changes that are worth a notice, each as a destination would get it."""
    rehearsals = rehearse(_events_in(paths), settings)
    for rehearsal in rehearsals:
        rehearsal.changes = [
            change._replace(alert=Notice(change.alert).for_outside(public_url, masker).alert)
            for change in rehearsal.changes
            if routing.is_news(change)
        ]
    return rehearsals


def show(rehearsals: list[Rehearsal], routing: Routing, masker: Masker, with_reasons: bool) -> None:
    for rehearsal in rehearsals:
        lines = [line for change in rehearsal.changes for line in _lines_of(change, routing)]
        lines += _reasons(rehearsal, masker) if with_reasons else []
        if lines:
            echo(click.style(inert(rehearsal.session_id), bold=True))
            echo("".join(f"  {inert(line)}\n" for line in lines))
    echo(_totals(rehearsals))


def as_json(rehearsals: list[Rehearsal], routing: Routing) -> bytes:
    notices = [
        msgspec.structs.asdict(change.alert) | {"to": [destination.name for destination in routing.of(change)]}
        for rehearsal in rehearsals
        for change in rehearsal.changes
    ]
    passed_over = [{"session_id": one.session_id, **why._asdict()} for one in rehearsals for why in one.passed_over]
    red_exits = sum(len(rehearsal.red_exits) for rehearsal in rehearsals)
    return msgspec.json.encode({"red_exits": red_exits, "notices": notices, "passed_over": passed_over})


def _events_in(paths: tuple[str, ...]) -> Iterator[Event]:
    for chunk in Inputs(paths):
        for skip in chunk.skips():
            remark(str(skip))
        yield from chunk.reading.events


def _lines_of(change: AlertChange, routing: Routing) -> Iterator[str]:
    alert, names = change.alert, ", ".join(destination.name for destination in routing.of(change))
    when = datetime.fromtimestamp(alert.updated, UTC).astimezone().strftime("%Y-%m-%d %H:%M:%S")
    to = f"  → {names or 'the page only'}" if routing.destinations else ""
    yield f"{when}  {alert.rule:<12}  {headline(alert)}: {_one_line(alert.command or alert.reason)}{to}"
    if alert.state != "firing":
        return
    for failure in alert.standing:
        yield f"{'':35}Failing: {_one_line(failure.command)}: {_one_line(failure.evidence)}"
    if alert.claim:
        yield f"{'':35}Claim: {_one_line(alert.claim)}"
    elif alert.last_words:
        yield f"{'':35}Last words: {_one_line(last_part(alert.last_words, _LINE_LENGTH))}"


def _reasons(rehearsal: Rehearsal, masker: Masker) -> Iterator[str]:
    for action_id, rule, reason in rehearsal.passed_over:
        if row := rehearsal.red_exits.get(action_id):
            yield f"no {rule} for exit code {row.exit_code} of {_one_line(masker.text(row.object or ''))}: {reason}"


def _one_line(text: str | None) -> str:
    return clip(" ".join((text or "").split()), _LINE_LENGTH)


def _totals(rehearsals: list[Rehearsal]) -> str:
    alerts = [change.alert for rehearsal in rehearsals for change in rehearsal.changes]
    kinds = Counter(alert.rule if alert.state == "firing" else alert.state for alert in alerts)
    split = f" ({', '.join(f'{count} {kind}' for kind, count in kinds.most_common())})" if kinds else ""
    red_exits = sum(len(rehearsal.red_exits) for rehearsal in rehearsals)
    return f"Sessions: {len(rehearsals)}. Red exits: {red_exits}. Notices: {len(alerts)}{split}."
