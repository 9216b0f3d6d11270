"""A file's text, taken out of a read tool's answer: numbers, wrappers and footers are no part of it."""

import re
from itertools import repeat, takewhile
from operator import not_

from msgspec import Struct
from msgspec.structs import replace

from followspot.events import ToolCall, ToolResult
from followspot.tools import arguments as spelt
from followspot.tools.status import readable
from followspot.util.jsontext import JsonObject, as_object
from followspot.util.text import join_lines, split_lines, with_lf

_FOLDER = re.compile(r"\s*(?:<path>[^\n]*</path>\s*)?<type>directory</type>")
_OPENING = re.compile(r"\s*(?:<path>[^\n]*</path>\s*)?(?:<type>file</type>\s*)?<(file|content)>\n?")
_FOOTER = re.compile(r"[(\[](?:End of file|Showing lines|File has more lines|Output (?:truncated|capped))\b.*[)\]]")
_REACHES_THE_END = re.compile(r"End of file|Showing lines \d+-(\d+) of \1\b")
_NUMBERED = re.compile(r"( *\d{1,9})([→\t|:])")
"""A line's number and its separator."""
_NUMBERS = re.compile(r"(?: *+\d{1,9}\n)++")
_REMINDER = "<system-reminder>"
_OPENING_REMINDER = re.compile(r"\A<system-reminder>.*?</system-reminder>\n*", re.DOTALL)
_NOTICES = ("File unchanged since last read", "Wasted call", "PDF file read: ", "PDF pages extracted: ", '<cell id="')
"""What Claude Code answers in place of the file's text."""


class Excerpt(Struct, frozen=True):
    """The part of a file that a read returned."""

    exact: str
    """With the line ends that the answer has. A numbered answer may not show that the last line has none."""
    start_line: int
    partial: bool
    """The file goes on after it."""

    @property
    def text(self) -> str:
        """With LF line ends."""
        return with_lf(self.exact)


def is_listing(result: ToolResult) -> bool:
    if result.read is not None and result.read.folder:
        return True
    return _FOLDER.match(_answer_text(result) or "") is not None


def excerpt_of(call: ToolCall, result: ToolResult) -> Excerpt | None:
    """The text that a read returned. None for a folder listing, an image, a notice or no answer."""
    if is_listing(result):
        return None
    arguments, report = as_object(call.arguments), result.read
    if report is not None and report.text is not None:
        text = report.text
        partial = _fills_limit(arguments, text) if report.partial is None else report.partial
        return Excerpt(text, report.start_line or _asked_line(arguments) or 1, partial)
    answer = _answer_text(result)
    if answer is None or answer.startswith(_NOTICES):
        return None
    excerpt = _undecorated(with_lf(answer), arguments)
    if excerpt.exact == join_lines(split_lines(answer)):
        excerpt = replace(excerpt, exact=answer)
    elif "\r\n" in answer:
        excerpt = replace(excerpt, exact=excerpt.exact.replace("\n", "\r\n"))
    if report is None:
        return excerpt
    partial = excerpt.partial if report.partial is None else report.partial
    return Excerpt(excerpt.exact, report.start_line or excerpt.start_line, partial)


def _answer_text(result: ToolResult) -> str | None:
    if isinstance(result.output, str):
        return result.output
    if isinstance(result.output, dict):
        return spelt.text(result.output, ("content", "text"))
    if isinstance(result.output, list):
        only_text = all(isinstance(block, dict) and block.get("type") == "text" for block in result.output)
        return readable(result.output) if result.output and only_text else None
    return None


def _asked_line(arguments: JsonObject) -> int | None:
    line = spelt.number(arguments, spelt.FIRST_LINE)
    return line if line is not None and line > 0 else None


def _fills_limit(arguments: JsonObject, text: str) -> bool:
    limit = spelt.number(arguments, ("limit",))
    return limit is not None and 0 < limit <= len(split_lines(text))


def _undecorated(answer: str, arguments: JsonObject) -> Excerpt:
    answer, footer = _without_footer(_without_reminders(answer))
    opening = _OPENING.match(answer)
    wrapped = opening is not None and answer.rstrip().endswith(f"</{opening[1]}>")
    if opening and wrapped:
        answer, inner_footer = _without_footer(answer[opening.end() : answer.rindex("</")])
        footer = footer or inner_footer
    lines = [] if wrapped and answer == "\n" else split_lines(answer)  # a blank line would have its number
    asked = _asked_line(arguments)
    start_line, lines = _unnumbered(lines, surely=wrapped or footer is not None or asked is not None) or (asked, lines)
    text = join_lines(lines)
    partial = not _REACHES_THE_END.match(footer, 1) if footer else _fills_limit(arguments, text)
    return Excerpt(text, start_line or 1, partial)


def _without_reminders(answer: str) -> str:
    """Removes the `<system-reminder>` block before a file's text, and all of those after it."""
    if _REMINDER not in answer:
        return answer
    parts = answer.split(_REMINDER)
    while len(parts) > 1 and parts[-1].rstrip().endswith("</system-reminder>"):
        parts.pop()
        parts[-1] = parts[-1].rstrip("\n")
    return _OPENING_REMINDER.sub("", _REMINDER.join(parts))


def _without_footer(answer: str) -> tuple[str, str | None]:
    """Splits off the tool's footer, together with the blank line before it."""
    start = answer.rfind("\n", 0, -1) + 1
    if not (footer := _FOOTER.fullmatch(answer[start:].removesuffix("\n"))):
        return answer, None
    rest = answer[:start]
    return rest[:-1] if rest == "\n" or rest.endswith("\n\n") else rest, footer[0]


def _unnumbered(lines: list[str], *, surely: bool) -> tuple[int, list[str]] | None:
    """The first number and the bare lines, if every line has the next number and the same separator."""
    first = _NUMBERED.match(lines[0]) if lines else None
    if first is None:
        return None
    start, separator = int(first[1]), first[2]
    # "2024: a year" is a file's own text, unless something else points to numbering.
    if not (surely or start == 1 or separator == "→" or first[1][0] in " 0"):
        return None
    filled = len(lines) - len([*takewhile(not_, reversed(lines))])
    numbers, separators, texts = zip(*map(str.partition, lines[:filled], repeat(separator)), strict=True)
    are_numbered = all(separators) and _NUMBERS.fullmatch("\n".join([*numbers, ""]))
    if not are_numbered or [*map(int, numbers)] != [*range(start, start + filled)]:
        return None
    bare = [*texts] if separator in "→\t" else [text.removeprefix(" ") for text in texts]
    if separator in "→\t" and not bare[-1]:
        bare.pop()  # Claude Code numbers the nothing that follows a file's last line end
    return start, bare
