"""Decoding, lines and excerpts.

Only LF and CRLF end a line: `str.splitlines` would also cut at U+2028 and form feeds.
"""

import json
import re

# C0 and C1 controls, the marks that reverse the direction of text, and what UTF-8 or XML cannot hold.
_ACTIVE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def decoded(content: bytes) -> str:
    """The text of a whole file or body, in UTF-8, UTF-16 or UTF-32, without its byte-order mark."""
    return content.decode(json.detect_encoding(content), errors="replace")


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """The lines of a text, the same whether or not the last one has its line end."""
    lines = with_lf(text).split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def join_lines(lines: list[str]) -> str:
    return "\n".join(lines) + "\n" if lines else ""


def first_line(text: str) -> str:
    """The first line that is not blank."""
    return text.lstrip().partition("\n")[0].rstrip()


def last_part(text: str, length: int) -> str:
    """The end of a text, from the start of a word."""
    return text if len(text) <= length else "…" + text[1 - length :].split(maxsplit=1)[-1]


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def inert(text: str) -> str:
    """One line, with every character that a terminal would obey spelt out as an escape."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
