"""A session's feed as HTML: its messages, and its actions with their bodies."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b

from followspot.fold.entries import Action
from followspot.rows import ActionRow, MessageRow, SessionRow
from followspot.util.text import first_line
from followspot_ui.documents import summary as words
from followspot_ui.documents.html.markup import Content, Markup, h, prose, sheet_view
from followspot_ui.documents.whole import WholeSession
from followspot_ui.render.bodies import Body, action_body, prose_body, raw_body

_FATES = {"fixed": "fixed later", "repeated": "failed again later", "dismissed": "dismissed"}


def anchor(*ids: str) -> str:
    """The id of a session's element, or of an action's. Agents' ids may hold any text."""
    return "a" + blake2b(repr(ids).encode(), digest_size=6).hexdigest()


def feed_view(session: WholeSession, family: Sequence[WholeSession]) -> Iterator[Markup]:
    children = [member.row for member in family if member.row.parent_id == session.row.id]
    for entry in session.feed:
        yield _action(entry, session.row, children) if isinstance(entry, Action) else _message(entry)


def _message(row: MessageRow) -> Markup:
    text = h("div", _body(prose_body(row.text)), class_=f"message {row.role}")
    label = "Thinking" if row.reasoning else "Housekeeping"
    return h("details", h("summary", h("span", label, class_="faint")), text) if row.housekeeping else text


def _action(action: Action, session: SessionRow, children: list[SessionRow]) -> Markup:
    row = action.row
    assert row is not None
    subject = row.gist or row.object or ""
    remarks = [words.evidence_of(check) for check in row.checks if check.outcome == "failed"]
    remarks += (first_line(row.error or ""), _FATES.get(row.failure or "", ""))
    is_unsure = row.status == "pending" or (row.kind == "terminal" and row.exit_code is None)
    line = h(
        "summary",
        h(
            "span",
            words.status_of(row),
            class_="status failed" if row.is_red else f"status{' passed' * (not is_unsure)}",
        ),
        h("span", row.verb.replace("_", " "), class_="faint"),
        h("code", words.shown_path(subject, session) if row.kind in ("read", "edit") else subject),
        h("span", words.line_counts(row.added, row.removed), class_="faint"),
        h("span", "; ".join(filter(None, remarks)), class_="remark") if any(remarks) else None,
    )
    # A link to an element inside <details> opens it.
    body = h("div", _subagent_link(row, children), _action_body(action), id=anchor(session.id, row.id))
    return h("details", line, body, class_="action", open="" if row.failure == "standing" else None)


def _subagent_link(row: ActionRow, children: list[SessionRow]) -> Iterator[Markup]:
    for child in children:
        if child.id == row.child_id or child.parent_call_id == row.id:
            yield h("p", h("a", "Go to the subagent", href="#" + anchor(child.id)))


def _action_body(action: Action) -> Iterator[Content]:
    body = action_body(action)
    return _body(raw_body(action) if "questions" in body.facts else body)


def _body(body: Body) -> Iterator[Content]:
    if "prose" in body.facts:
        yield prose(body.facts["prose"])
    for item in body.facts.get("todos", ()):
        yield h("div", "☑ " if item["status"] == "done" else "☐ ", item["text"])
    paths = {f"diff-{number}": diff.path for number, diff in enumerate(body.facts.get("diffs", ()))}
    for name, sheet in body.sheets.items():
        if view := sheet_view(sheet):
            yield h("p", paths.get(name, name), class_="caption"), view
