"""Formats a notice as text. What an agent wrote can mention nobody and mark up nothing, in any service."""

import re
from collections import Counter
from typing import NamedTuple

from followspot.alerts.notices import Notice, Summary
from followspot.rows import AlertRow, RuleName
from followspot.util.text import clip

_HEADLINES: dict[RuleName, str] = {
    "red_exit": "Exit code {exit_code}",
    "ended_red": "Ended with exit code {exit_code} still standing",
    "failure_loop": "Failed {count} times running",
    "stuck": "Stuck",
    "tool_error": "Tool error",
}
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_GAP = "\u200b"
# Backticks would end the quotation; `<` opens Slack's mentions and HTML; the gaps break mentions and links.
_DEFUSED = str.maketrans({"`": "ʼ", "<": "‹", "@": "@" + _GAP, "]": "]" + _GAP, "\n": " ⏎ "})
_ENTITY = re.compile(r"&(?=#?\w+;)")
_QUOTATION_LENGTH = 300
_OUTPUT_LENGTH = 600
_NAMED_IN_A_SUMMARY = 5


class Wording(NamedTuple):
    """A notice's title and body."""

    title: str
    """It holds nothing that an agent wrote."""
    body: str


def wording_of(news: Notice | Summary) -> Wording:
    if isinstance(news, Summary):
        return _of_summary(news)
    alert = news.alert
    lines = [
        alert.command and quoted(alert.command),
        alert.reason.capitalize() + ".",
        alert.state == "firing" and alert.last_words and "Last words: " + quoted(alert.last_words),
        news.output and "Output: " + quoted(news.output.strip()[-_OUTPUT_LENGTH:], _OUTPUT_LENGTH),
        " · ".join(quoted(part) for part in (alert.agent, alert.title or alert.session_id, alert.cwd) if part),
        alert.url,
    ]
    return Wording(headline(alert), "\n".join(line for line in lines if line))


def headline(alert: AlertRow) -> str:
    trouble = _HEADLINES[alert.rule].format(exit_code=alert.exit_code, count=alert.count)
    if alert.state == "firing":
        return trouble
    return f"{'Expired' if alert.expired else 'Resolved'}: {trouble[0].lower()}{trouble[1:]}"


def quoted(text: str, length: int = _QUOTATION_LENGTH) -> str:
    """One line of inline code, which Markdown and its dialects leave alone."""
    line = _UNSEEN.sub(" ", clip(text, length).translate(_DEFUSED))
    return "`" + _ENTITY.sub("&" + _GAP, line).replace("://", f":{_GAP}//").rstrip("\\") + "`"


def _of_summary(summary: Summary) -> Wording:
    firing = [notice.alert for notice in summary.notices if notice.alert.state == "firing"]
    sessions = {notice.alert.session_id for notice in summary.notices}
    commonest = Counter(alert.command or alert.rule for alert in firing).most_common(_NAMED_IN_A_SUMMARY)
    lines = [
        f"{len(firing)} fired and {len(summary.notices) - len(firing)} resolved. Sessions: {len(sessions)}.",
        *(f"{count} × {quoted(command, 80)}" for command, count in commonest),
        summary.url,
    ]
    return Wording(f"A storm of {len(summary.notices)} more notices", "\n".join(lines))
