"""Markdown as a tree of the few HTML elements that the page allows."""

from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct

from followspot.util.text import split_lines
from followspot_ui.render.highlight import highlight
from followspot_ui.render.spans import Span, with_whole_masks

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

LONGEST = 50_000
"""Characters. A longer text would be too many elements, and is shown as a sheet."""
_DEEPEST = 19
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


class _TooDeep(Exception):
    """The text nests too deeply: the parser would drop such blocks, and sets no limit to emphasis."""


class Element(Struct, omit_defaults=True):
    """A node of the tree."""

    tag: str
    children: "list[Element | str]" = []
    href: str | None = None
    start: int | None = None
    style: str | None = None


def markdown(text: str) -> list[Element | str]:
    try:
        return _tree(_parser().parse(text))
    except _TooDeep:
        return [Element("pre", [text])]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Agents' tags are text to be read, and a definition that nothing refers to would vanish.
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")


def _tree(tokens: "list[Token]") -> list[Element | str]:
    open_elements = [Element("")]
    for token in tokens:
        if len(open_elements) > _DEEPEST:
            raise _TooDeep
        if token.hidden:
            continue
        if token.nesting > 0:
            element = _opened(token)
            open_elements[-1].children.append(element)
            open_elements.append(element)
        elif token.nesting < 0:
            open_elements.pop()
        else:
            parent = open_elements[-1]
            parent.children += _ticked(_leaves(token)) if parent.tag == "li" and not parent.children else _leaves(token)
    return open_elements[0].children


def _ticked(leaves: list[Element | str]) -> list[Element | str]:
    """Turns the `[ ]` or `[x]` that begins an item of a task list into a box."""
    if leaves and isinstance(first := leaves[0], str) and (box := _BOXES.get(first[:4])):
        return [box + first[4:], *leaves[1:]]
    return leaves


def _opened(token: "Token") -> Element:
    href, start = token.attrGet("href"), token.attrGet("start")
    return Element(token.tag, href=None if href is None else str(href), start=None if start is None else int(start))


def _leaves(token: "Token") -> list[Element | str]:
    match token.type:
        case "inline":
            return _tree(token.children or [])
        case "fence" | "code_block":
            return [Element("pre", _code(token.content, token.info.strip().partition(" ")[0]))]
        case "code_inline":
            return [Element("code", [token.content])]
        case "image":
            # Loading it would tell its host who is watching, and whatever the address carries.
            source = str(token.attrGet("src"))
            return [Element("a", [token.content or source[:200]], href=source)]
        case "softbreak" | "hardbreak":
            return [Element("br")]
        case "hr":
            return [Element("hr")]
    return [token.content] if token.content else []


def _code(text: str, language: str) -> list[Element | str]:
    lines = split_lines(text)
    children: list[Element | str] = []
    for spans in highlight(lines, range(len(lines)), language).values():
        children += [*map(_styled, with_whole_masks(spans)), "\n"]
    return children[:-1]


def _styled(span: Span) -> Element | str:
    return span if isinstance(span, str) else Element("span", [span[0]], style=span[1])
