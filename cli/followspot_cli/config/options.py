"""Turns settings into a command's click options."""

import difflib
import functools
import os
from collections.abc import Callable, Collection, Mapping
from typing import Any, get_args

import click
import msgspec

from followspot.errors import FollowspotError
from followspot_cli.config.loading import FIELDS, VARIABLE_PREFIX, default_config, flag_of, is_list, load, variable_of
from followspot_cli.terminal import remark

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def with_settings(*names: str, unlisted: Collection[str] = ()) -> Decorator:
    """Gives a command --config and the flags of these settings, or of all, and passes it `settings`.

    Flags that are `unlisted` do nothing for this command. It takes them, so that one set of flags serves for several.
    """
    options = [_option(name, hidden=name in unlisted) for name in names or FIELDS if _has_flag(name)]
    options += (_refused_option(name) for name in FIELDS if _is_secret(name))
    config = click.option("--config", metavar="FILE", help=f"A TOML file of settings.  [default: {default_config()}]")

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def run(*, config: str | None, **arguments: Any) -> Any:
            flags = {name: arguments.pop(name) for name in names or FIELDS if name in arguments}
            _warn_of_misspelt_variables(os.environ)
            return function(settings=load(flags, os.environ, config), **arguments)

        command: Callable[..., Any] = run
        for option in reversed([*options, config]):
            command = option(command)
        return command

    return decorate


def _option(name: str, hidden: bool) -> Decorator:
    field = FIELDS[name]
    kind, about = get_args(field.type)
    choices = [choice for choice in get_args(kind) if isinstance(choice, str)]
    shown_default = f"  [default: {field.default}]" if field.default and field.default is not msgspec.NODEFAULT else ""
    return click.option(
        flag_of(name),
        name,
        is_flag=kind is bool,
        multiple=is_list(name),
        metavar=about.extra["metavar"] or "|".join(choices) or None,
        help=about.description + shown_default,
        hidden=hidden,
    )


def _refused_option(name: str) -> Decorator:
    def refuse(_context: click.Context, _parameter: click.Parameter, value: str | None) -> None:
        if value is not None:
            raise FollowspotError(f"{flag_of(name)}: set {variable_of(name)} instead; others can read arguments")

    return click.option(flag_of(name), hidden=True, expose_value=False, callback=refuse)


def _has_flag(name: str) -> bool:
    """Whether a setting has a flag. Tables, which are only in the file, have no annotation."""
    return bool(_annotations(name)) and not _is_secret(name)


def _is_secret(name: str) -> bool:
    return any(about.extra["secret"] for about in _annotations(name))


def _annotations(name: str) -> tuple[Any, ...]:
    return getattr(FIELDS[name].type, "__metadata__", ())


def _warn_of_misspelt_variables(environ: Mapping[str, str]) -> None:
    """Warns of variables that nearly name a setting. It is no error: Kubernetes names some after a service."""
    known = [*FIELDS, "to", "config"]
    given = {variable.removeprefix(VARIABLE_PREFIX) for variable in environ if variable.startswith(VARIABLE_PREFIX)}
    for name in sorted({name.lower() for name in given}.difference(known)):
        for near in difflib.get_close_matches(name, known, 1, cutoff=0.75):
            remark(f"followspot: warning: {variable_of(name)} is no setting; did you mean {variable_of(near)}?")
