"""The HTML file: for each session its verdict, its changes, its feed and its subagents."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from followspot.fold.files.shell_changes import last_changes_by
from followspot.fold.files.versions import Versions, changed_files
from followspot.rows import CheckRun, Claim, SessionRow
from followspot.util.text import counted
from followspot_ui.documents import summary as words
from followspot_ui.documents.html.feed import anchor, feed_view
from followspot_ui.documents.html.markup import Content, Markup, h, sheet_view
from followspot_ui.documents.summary import Summary, summary_of
from followspot_ui.documents.whole import WholeSession, actions_of
from followspot_ui.page.bundler import bundle_styles
from followspot_ui.render.diffs import DiffSheet
from followspot_ui.render.net import hunks_of

_STYLES = Path(__file__).parents[2] / "static/document.css"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def as_html(sessions: Sequence[WholeSession]) -> str:
    head = h(
        "head",
        h("meta", charset="utf-8"),
        h("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        h("meta", name="viewport", content="width=device-width, initial-scale=1"),
        h("title", words.name_of(sessions[0].row) if len(sessions) == 1 else counted(len(sessions), "session")),
        h("style", Markup(bundle_styles(_STYLES))),
    )
    return f"<!doctype html>\n{h('html', head, h('body', h('main', map(_session, sessions))), lang='en')}\n"


def _session(session: WholeSession) -> Markup:
    summary = summary_of(session)
    subagents = session.subagents
    return h(
        "article",
        h("h1", words.name_of(session.row)),
        _facts(session.row, words.dollars(summary.cost) if summary.cost else None),
        _verdict(summary),
        _section("Changes", _changes(session)),
        _section("Feed", feed_view(session, subagents)),
        _section("Subagents", (_subagent(one, subagents) for one in subagents)),
    )


def _section(title: str, items: Iterable[Content], level: str = "h2") -> Markup | None:
    content = list(items)
    return h("section", h(level, title), content) if content else None


def _facts(row: SessionRow, *more: str | None) -> Markup:
    started = row.started and f"{datetime.fromtimestamp(row.started, UTC):%Y-%m-%d %H:%M} UTC"
    totals = counted(row.counts.turns, "turn"), counted(row.counts.actions, "action")
    facts = (row.agent, row.model, row.cwd, row.branch, started, *totals, *more, row.id)
    return h("p", " · ".join(fact for fact in facts if fact), class_="faint")


def _verdict(summary: Summary) -> Markup:
    row, verdict = summary.row, summary.verdict

    def run(check: CheckRun) -> Markup:
        link = _link(h("code", words.title_of(check)), check.session_id, check.action_id)
        return _item(words.outcome_of(check, verdict), link, h("div", words.evidence_of(check), class_="faint"))

    def claim(one: Claim) -> Markup:
        link = _link(words.grounds_of(one), one.session_id, one.action_id)
        return _item(one.support, f"“{one.text}”", h("div", link, class_="faint"))

    changed = (
        _item("changed", _link(h("code", words.shown_path(file.path, row)), file.session_id, file.action_id))
        for file in verdict.changed
    )
    return h(
        "section",
        h("h2", words.headline(row)),
        (h("p", f"This session {doubt}, so a failure may be missing.") for doubt in words.doubts(row)),
        map(run, verdict.standing),
        _section("Claims", map(claim, verdict.claims), "h3"),
        _section("Other checks" if verdict.standing else "Checks", map(run, words.other_checks(verdict)), "h3"),
        _section("Changed since a check last passed", changed, "h3"),
        class_=f"verdict {row.verdict}",
    )


def _item(status: str, *content: Content) -> Markup:
    return h("div", h("span", status, class_=f"status {status}"), h("div", content), class_="item")


def _link(content: Content, session_id: str | None, action_id: str | None) -> Content:
    return h("a", content, href="#" + anchor(session_id, action_id)) if session_id and action_id else content


def _changes(session: WholeSession) -> Iterator[Markup]:
    yield from (_file(file, session.row) for file in changed_files(actions_of([session])))
    for member in session.family():
        for change, command in last_changes_by(member.actions).values():
            path = h("code", words.shown_path(change.path, session.row))
            yield _item(
                "removed" if change.removed else "changed", path, " ", _link("by a command", member.row.id, command.id)
            )


def _file(file: Versions, session: SessionRow) -> Markup:
    state = "deleted" if file.deleted else "created" if file.created else "modified"
    origin = f"moved from {words.shown_path(file.origin, session)}" if file.origin != file.path else ""
    line = h("span", state, class_="status"), h("code", words.shown_path(file.path, session)), h("span", origin)
    caption = "First version against last" if file.is_known_whole else "Its edits, in order"
    diff = h("div", h("p", caption, class_="caption"), sheet_view(DiffSheet(file.path, hunks_of(file))))
    return h("details", h("summary", line), diff, class_="action")


def _subagent(session: WholeSession, family: Sequence[WholeSession]) -> Markup:
    row = session.row
    red = h("span", f"{row.counts.red} red" if row.counts.red else "", class_="status failed")
    body = h("div", _facts(row), feed_view(session, family), id=anchor(row.id))
    return h("details", h("summary", red, words.name_of(row)), body, class_="action")
