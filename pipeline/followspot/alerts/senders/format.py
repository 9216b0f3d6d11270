"""Formats a notice as text. What an agent wrote can mention nobody and mark up nothing, in any service."""

import re
from collections import Counter
from typing import NamedTuple

from followspot.alerts.notices import Notice, Summary
from followspot.rows import AlertRow, CheckRun, RuleName
from followspot.util.text import clip, last_part

_HEADLINES: dict[RuleName, str] = {
    "red_exit": "Exit code {exit_code}",
    "ended_red": "Ended with exit code {exit_code} still standing",
    "failure_loop": "Failed {count} times running",
    "stuck": "Stuck",
    "tool_error": "Tool error",
    "verdict": "Ended failing",
    "risky": "Risky action",
    "cost": "Cost limit passed",
}
_IF_HIDDEN: dict[RuleName, str] = {"red_exit": "Hidden failure", "ended_red": "Ended with a hidden failure standing"}
_FALSE_CLAIM = "False claim"
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_GAP = "\u200b"
# Backticks would end the quotation; `<` opens Slack's mentions and HTML; the gaps break mentions and links.
_DEFUSED = str.maketrans({"`": "ʼ", "<": "‹", "@": "@" + _GAP, "]": "]" + _GAP, "\n": " ⏎ "})
_ENTITY = re.compile(r"&(?=#?\w+;)")
_QUOTATION_LENGTHS = (300, 150, 80, 40)
_NAMED_IN_A_SUMMARY = 5


class Wording(NamedTuple):
    """A notice's title and body."""

    title: str
    """It holds nothing that an agent wrote."""
    body: str


def wording_of(news: Notice | Summary, room: int | None = None) -> Wording:
    """Words a notice. With `room`, quotations are shortened and lines left out until it fits. The link stays."""
    title = f"A storm of {len(news.notices)} more notices" if isinstance(news, Summary) else headline(news.alert)

    def fits(lines: list[str]) -> bool:
        return room is None or len("\r\n".join([title, *lines])) <= room

    for length in _QUOTATION_LENGTHS:
        lines = _summary_lines(news, length) if isinstance(news, Summary) else _notice_lines(news, length)
        if fits(lines):
            break
    while len(lines) > 1 and not fits(lines):
        del lines[-2]
    return Wording(title, "\n".join(lines))


def _notice_lines(notice: Notice, length: int) -> list[str]:
    alert = notice.alert
    is_firing, has_list = alert.state == "firing", bool(alert.standing) or len(alert.still_red) > 1
    words = alert.last_words if is_firing and not alert.claim else None
    lines = [
        not has_list and alert.command and quoted(alert.command, length),
        alert.reason.capitalize() + ".",
        is_firing and alert.claim and "Claim: " + quoted(alert.claim, length),
        *(_standing_line(failure, length) for failure in alert.standing),
        *("Still red: " + quoted(red.command or "", length) for red in alert.still_red if has_list),
        is_firing and not alert.standing and alert.evidence and "Error: " + quoted(alert.evidence, length),
        words and "Last words: " + quoted(last_part(words, length), length),
        notice.output and "Output: " + quoted(notice.output.strip()[-2 * length :], 2 * length),
        " · ".join(quoted(part, length) for part in (alert.agent, alert.title or alert.session_id, alert.cwd) if part),
        alert.url,
    ]
    return [line for line in lines if line]


def _standing_line(failure: CheckRun, length: int) -> str:
    line = "Failing: " + quoted(failure.command, length)
    line += f": {quoted(failure.evidence, length)}" if failure.evidence else ""
    return line + (f", hidden by {quoted(failure.hidden_by, length)}" if failure.hidden_by else "")


def headline(alert: AlertRow) -> str:
    template = (_HEADLINES | _IF_HIDDEN if alert.hidden else _HEADLINES)[alert.rule]
    trouble = _FALSE_CLAIM if alert.claim else template.format(exit_code=alert.exit_code, count=alert.count)
    if alert.state == "firing":
        return trouble
    return f"{'Expired' if alert.expired else 'Resolved'}: {trouble[0].lower()}{trouble[1:]}"


def quoted(text: str, length: int) -> str:
    """One line of inline code, which Markdown and its dialects leave alone."""
    line = _UNSEEN.sub(" ", clip(text, length).translate(_DEFUSED))
    return "`" + _ENTITY.sub("&" + _GAP, line).replace("://", f":{_GAP}//").rstrip("\\") + "`"


def _summary_lines(summary: Summary, length: int) -> list[str]:
    firing = [notice.alert for notice in summary.notices if notice.alert.state == "firing"]
    sessions = {notice.alert.session_id for notice in summary.notices}
    commonest = Counter(alert.command or alert.rule for alert in firing).most_common(_NAMED_IN_A_SUMMARY)
    return [
        f"{len(firing)} fired and {len(summary.notices) - len(firing)} resolved. Sessions: {len(sessions)}.",
        *(f"{count} × {quoted(command, min(length, 80))}" for command, count in commonest),
        summary.url,
    ]
