"""Writing to a terminal, where text from agents must stay text."""

import io
import os
import re
import sys
import time

import click

from followspot.util.text import inert

_ACTIVE_IN_JSON = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xaa-\xae]|\xe2\x81[\xa6-\xa9]")
"""The characters that a terminal obeys and a JSON encoder does not escape, in UTF-8."""


def inert_json(encoded: bytes) -> bytes:
    """The same JSON value, with every character that a terminal would obey written as an escape."""
    return _ACTIVE_IN_JSON.sub(lambda match: b"\\u%04x" % ord(match[0].decode()), encoded)


def echo(text: str, *, newline: bool = True) -> None:
    """Prints to standard output, in colour only where that is wanted."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may not have the agent's characters
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo(text, nl=newline, color=False if is_plain else None)


def remark(text: str) -> None:
    """Prints one line to standard error."""
    click.echo(inert(text), err=True)


def discard_output() -> None:
    """Drops further output once the reader has gone away. Otherwise Python complains as it flushes at the end."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def local_time(seconds: float) -> str:
    """The date and the minute, in this machine's time zone."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
