"""HTML in which text is always escaped, and the inspector's sheets and prose as such HTML."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import TypeAlias

from followspot.util.text import counted, inert
from followspot_ui.render.markdown import Element
from followspot_ui.render.sheets import Cell, Gap, Row, Sheet

_OPENING_ROWS = 400
_MOST_FOLDED_ROWS = 5000
_SIGNS = {"+": "added", "-": "removed", "@": "hunk"}
_EMPTY_TAGS = frozenset({"br", "hr", "meta"})


class Markup(str):
    """HTML. Any other string is text."""

    __slots__ = ()


Content: TypeAlias = str | Iterable["Content"] | None


def h(tag: str, *content: Content, **attributes: str | None) -> Markup:
    """An element. Write `class_` for `class`, and `http_equiv` for `http-equiv`."""
    given = ((name.strip("_").replace("_", "-"), value) for name, value in attributes.items() if value is not None)
    opening = "".join([f"<{tag}", *(f' {name}="{escape(inert(value))}"' for name, value in given), ">"])
    return Markup(opening if tag in _EMPTY_TAGS else f"{opening}{_html(content)}</{tag}>")


def _html(content: Content) -> str:
    if content is None or isinstance(content, Markup):
        return content or ""
    if isinstance(content, str):
        return escape("\n".join(map(inert, content.split("\n"))), quote=False)
    return "".join(map(_html, content))


def prose(nodes: Iterable[Element | str]) -> Iterator[Content]:
    for node in nodes:
        if isinstance(node, str):
            yield node
            continue
        href = node.href if node.href and node.href.startswith(("https://", "http://")) else None
        start = None if node.start is None else str(node.start)
        yield h(node.tag, prose(node.children), href=href, start=start, class_=_classes(node.style))


def sheet_view(sheet: Sheet) -> Markup | None:
    """The rows that the inspector shows first. The others are folded away, unless they are unchanged or very many."""
    opening = sheet.opening(_OPENING_ROWS)

    def line(row: Row) -> Iterator[Markup]:
        return (_line(cell, opening.digits) for cell in row if cell)

    def folded(gap: Gap) -> Markup:
        length = gap.stop - gap.start
        if gap.unchanged or length > _MOST_FOLDED_ROWS:
            return h("p", counted(length, "unchanged line" if gap.unchanged else "line"), " left out", class_="gap")
        rows = sheet.rows(range(gap.start, gap.stop))
        return h("details", h("summary", counted(length, "more line"), class_="gap"), map(line, rows))

    items = (folded(item) if isinstance(item, Gap) else line(item) for item in opening.items)
    return h("div", items, class_="sheet") if opening.items else None


def _line(cell: Cell, digits: int) -> Markup:
    number = str(cell.number or cell.old_number or "").rjust(digits)
    spans = (span if isinstance(span, str) else h("span", span[0], class_=_classes(span[1])) for span in cell.spans)
    return h("div", spans, class_=_SIGNS.get(cell.sign), data_n=number if digits else None)


def _classes(style: str | None) -> str | None:
    return style and " ".join(f"s-{name}" for name in style.split())
