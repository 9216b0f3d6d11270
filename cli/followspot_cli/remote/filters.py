"""The fleet's filters as a command's flags."""

import functools
from collections.abc import Callable
from typing import Any, get_args

import click

from followspot.errors import FollowspotError
from followspot.rows import RunState, Verdict
from followspot.util.times import FORMS, parse_time

Filters = dict[str, Any]
"""The parameters of a request."""

_ONE_OF = {
    "agent": "Only this agent's sessions.",
    "project": "Only sessions in a folder of this name.",
    "model": "Only sessions whose last model is this.",
    "branch": "Only sessions on this branch.",
}
_OPTIONS: dict[str, dict[str, Any]] = {
    "since": {"metavar": "WHEN", "help": f"From this time on: {FORMS}."},
    "until": {"metavar": "WHEN", "help": "Up to this time. A date includes its whole day."},
    **{name: {"metavar": "NAME", "multiple": True, "help": f"{about} Repeatable."} for name, about in _ONE_OF.items()},
    "label": {"metavar": "NAME=VALUE", "multiple": True, "help": "Only sessions with this label. Repeatable."},
    "verdict": {"type": click.Choice(get_args(Verdict)), "multiple": True, "help": "Only this verdict. Repeatable."},
    "state": {"type": click.Choice(get_args(RunState)), "multiple": True, "help": "Only this state. Repeatable."},
    "file": {"metavar": "PATH", "help": "Only sessions that changed this file: its whole path, or its last parts."},
}


def with_filters(function: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a command the flags, and passes it `filters`."""

    @functools.wraps(function)
    def run(**arguments: Any) -> Any:
        filters = {name: value for name in _OPTIONS if (value := arguments.pop(name))}
        for name in filters.keys() & {"since", "until"}:
            try:  # here, so that a date is one in the person's own time zone
                filters[name] = f"{max(0, parse_time(filters[name], None, is_end=name == 'until')):.3f}"
            except ValueError:
                raise FollowspotError(f"--{name} must be {FORMS}") from None
        return function(filters=filters, **arguments)

    command: Callable[..., Any] = run
    for name, option in reversed(_OPTIONS.items()):
        command = click.option(f"--{name}", **option)(command)
    return command
