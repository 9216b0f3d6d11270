"""Gathers the settings: a flag wins over a variable, and a variable over the file."""

import codecs
import difflib
import functools
import math
import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin

import click
import msgspec
import platformdirs

from followspot.errors import FollowspotError
from followspot_cli.settings import Settings, expanded
from followspot_cli.terminal import remark

_FIELDS = {field.name: field for field in msgspec.structs.fields(Settings)}
_PREFIX = "FOLLOWSPOT_"
_YES_OR_NO = {"yes": "true", "on": "true", "no": "false", "off": "false"}

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class _Given(NamedTuple):
    name: str
    value: Any
    source: str
    """How an error names it."""


def with_settings(*names: str, unlisted: Collection[str] = ()) -> Decorator:
    """Gives a command --config and the flags of these settings, or of all, and passes it `settings`.

    Flags that are `unlisted` do nothing for this command. It takes them, so that one set of flags serves for several.
    """
    options = [_option(name, hidden=name in unlisted) for name in names or _FIELDS if _has_flag(name)]
    options += (_refused_option(name) for name in _FIELDS if _is_secret(name))
    config = click.option("--config", metavar="FILE", help=f"A TOML file of settings.  [default: {_default_config()}]")

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def run(*, config: str | None, **arguments: Any) -> Any:
            flags = {name: arguments.pop(name) for name in names or _FIELDS if name in arguments}
            _warn_of_misspelt_variables(os.environ)
            return function(settings=load(flags, os.environ, config), **arguments)

        command: Callable[..., Any] = run
        for option in reversed([*options, config]):
            command = option(command)
        return command

    return decorate


def load(flags: Mapping[str, Any], environ: Mapping[str, str], config: str | None = None) -> Settings:
    given = (*_from_file(config or environ.get(_variable("config"))), *_from_variables(environ), *_from_flags(flags))
    return Settings(**{one.name: _converted(one) for one in given})


def _default_config() -> Path:
    return platformdirs.user_config_path("followspot") / "config.toml"


def _option(name: str, hidden: bool) -> Decorator:
    field = _FIELDS[name]
    kind, about = get_args(field.type)
    choices = [choice for choice in get_args(kind) if isinstance(choice, str)]
    shown_default = f"  [default: {field.default}]" if field.default and field.default is not msgspec.NODEFAULT else ""
    return click.option(
        _flag(name),
        name,
        is_flag=kind is bool,
        multiple=_is_list(name),
        metavar=about.extra["metavar"] or "|".join(choices) or None,
        help=about.description + shown_default,
        hidden=hidden,
    )


def _refused_option(name: str) -> Decorator:
    def refuse(_context: click.Context, _parameter: click.Parameter, value: str | None) -> None:
        if value is not None:
            raise FollowspotError(f"{_flag(name)}: set {_variable(name)} instead, as other users can read arguments")

    return click.option(_flag(name), hidden=True, expose_value=False, callback=refuse)


def _from_flags(flags: Mapping[str, Any]) -> Iterator[_Given]:
    return (_Given(name, value, _flag(name)) for name, value in flags.items() if value not in (None, False, ()))


def _from_variables(environ: Mapping[str, str]) -> Iterator[_Given]:
    for name, field in _FIELDS.items():
        if text := environ.get(_variable(name), "").strip():
            is_switch = bool in get_args(field.type)
            value = _YES_OR_NO.get(text.lower(), text) if is_switch else _items(name, text) if _is_list(name) else text
            yield _Given(name, value, _variable(name))


def _warn_of_misspelt_variables(environ: Mapping[str, str]) -> None:
    """Only of near misses, and only a warning: Kubernetes, for one, sets variables that are named after a service."""
    known = [*_FIELDS, "to", "config"]
    for name in (variable.removeprefix(_PREFIX).lower() for variable in environ if variable.startswith(_PREFIX)):
        for near in difflib.get_close_matches(name, known, 1, cutoff=0.75):
            if near != name:
                remark(f"followspot: warning: {_variable(name)} is no setting; did you mean {_variable(near)}?")


def _items(name: str, text: str) -> Any:
    """A JSON list, or else paths divided as in PATH, one pattern, or addresses divided by spaces or commas."""
    if text.startswith('["'):
        try:
            return msgspec.json.decode(text)
        except msgspec.DecodeError:
            return text
    if name == "secret_pattern":
        return [text]
    divider = re.escape(os.pathsep) if name == "watch" else r",?\s+|,(?=[\w+]+://)" if name == "notify" else r"[,\s]+"
    return [item for item in re.split(divider, text) if item]


def _from_file(named: str | None) -> Iterator[_Given]:
    path = expanded(named) if named else _default_config()
    if not named and not path.exists():
        return
    for key, value in _read_toml(path).items():
        name = key.replace("-", "_")
        if name not in _FIELDS:
            hint = "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(name, _FIELDS, 1))
            raise FollowspotError(f"{path}: there is no setting {key!r}{hint}")
        yield _Given(name, [value] if _is_list(name) and isinstance(value, str) else value, f"{path}: {key}")


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        saved = path.read_bytes()
        is_utf16 = saved.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return tomllib.loads(saved.decode("utf-16" if is_utf16 else "utf-8-sig"))
    except OSError as error:
        raise FollowspotError(f"cannot read the settings in {path}: {error.strerror}") from None
    except ValueError as error:
        raise FollowspotError(f"{path} is not valid TOML: {error}") from None


def _converted(given: _Given) -> Any:
    try:
        value = msgspec.convert(given.value, _FIELDS[given.name].type, strict=False)
    except msgspec.ValidationError as error:
        raise FollowspotError(f"{given.source}: {_expected(given) or _in_plain_words(error)}") from None
    if value == math.inf:
        raise FollowspotError(f"{given.source}: must be finite; a large number will do")
    return value


def _expected(given: _Given) -> str | None:
    """None for a table, where msgspec knows the place of the mistake."""
    wanted = msgspec.inspect.type_info(_FIELDS[given.name].type)
    match wanted.type if isinstance(wanted, msgspec.inspect.Metadata) else None:
        case msgspec.inspect.IntType(ge=least, le=most):
            what = f"a whole number from {least}" + (f" to {most}" if most else "")
        case msgspec.inspect.FloatType(gt=above):
            what = "a number of 0 or more" if above is None else f"a number above {above:g}"
        case msgspec.inspect.LiteralType(values=choices):
            what = "one of " + ", ".join(map(str, choices))
        case msgspec.inspect.BoolType():
            what = "true or false"
        case msgspec.inspect.StrType():
            return "must be text, in quotes"
        case msgspec.inspect.ListType():
            return "must be a list of texts"
        case _:
            return None
    return f"must be {what}, not {given.value!r}"


def _in_plain_words(error: msgspec.ValidationError) -> str:
    message = str(error).replace("Object contains unknown field", "there is no setting").replace(" - at `$.", ", at `")
    return message[:1].lower() + message[1:]


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _variable(name: str) -> str:
    return _PREFIX + name.upper()


def _has_flag(name: str) -> bool:
    """Tables, which are only in the file, have no annotation."""
    return bool(get_args(_FIELDS[name].type)) and not _is_secret(name)


def _is_secret(name: str) -> bool:
    return any(about.extra["secret"] for about in get_args(_FIELDS[name].type)[1:])


def _is_list(name: str) -> bool:
    return any(get_origin(kind) is list for kind in get_args(_FIELDS[name].type))
