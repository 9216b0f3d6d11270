"""Text from agents stays text in a terminal."""

import io
import os
import re
import sys

import click

# C0 and C1 controls, and the marks that reverse the direction of text.
_ACTIVE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with every character that a terminal would obey spelt out as an escape."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def echo(text: str) -> None:
    """To standard output, in colour only where that is wanted."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may not have the agent's characters
    click.echo(text, color=False if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" else None)
