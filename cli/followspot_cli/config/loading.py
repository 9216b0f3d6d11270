"""Loads the settings: a flag wins over a variable, and a variable over the file."""

import difflib
import math
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin

import msgspec
import platformdirs

from followspot.errors import FollowspotError
from followspot.util.text import decoded
from followspot_cli.config.settings import Settings, expanded

FIELDS = {field.name: field for field in msgspec.structs.fields(Settings)}
VARIABLE_PREFIX = "FOLLOWSPOT_"
_YES_OR_NO = {"yes": "true", "on": "true", "no": "false", "off": "false"}
_SERVICE_LINK = re.compile(r"(tcp|udp|sctp)://")
"""Kubernetes sets FOLLOWSPOT_PORT to such an address in every pod that can see a Service named followspot."""


class _Given(NamedTuple):
    name: str
    value: Any
    source: str
    """How an error names it."""


def load(flags: Mapping[str, Any], environ: Mapping[str, str], config: str | None = None) -> Settings:
    given = (*_from_file(config or environ.get(variable_of("config"))), *_from_variables(environ), *_from_flags(flags))
    return Settings(**{one.name: _converted(one) for one in given})


def default_config() -> Path:
    return platformdirs.user_config_path("followspot") / "config.toml"


def _from_flags(flags: Mapping[str, Any]) -> Iterator[_Given]:
    return (_Given(name, value, flag_of(name)) for name, value in flags.items() if value not in (None, False, ()))


def _from_variables(environ: Mapping[str, str]) -> Iterator[_Given]:
    for name, field in FIELDS.items():
        text = environ.get(variable_of(name), "").strip()
        if text and not (name == "port" and _SERVICE_LINK.match(text)):
            is_switch = bool in get_args(field.type)
            value = _YES_OR_NO.get(text.lower(), text) if is_switch else _items(name, text) if is_list(name) else text
            yield _Given(name, value, variable_of(name))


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
    path = expanded(named) if named else default_config()
    if not named and not path.exists():
        return
    for key, value in _read_toml(path).items():
        name = key.replace("-", "_")
        if name not in FIELDS:
            hint = "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(name, FIELDS, 1))
            raise FollowspotError(f"{path}: there is no setting {key!r}{hint}")
        yield _Given(name, [value] if is_list(name) and isinstance(value, str) else value, f"{path}: {key}")


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decoded(path.read_bytes()))
    except OSError as error:
        raise FollowspotError(f"cannot read the settings in {path}: {error.strerror}") from None
    except ValueError as error:
        raise FollowspotError(f"{path} is not valid TOML: {error}") from None


def _converted(given: _Given) -> Any:
    try:
        value = msgspec.convert(given.value, FIELDS[given.name].type, strict=False)
    except msgspec.ValidationError as error:
        raise FollowspotError(f"{given.source}: {_expected(given) or _in_plain_words(error)}") from None
    if value == math.inf:
        raise FollowspotError(f"{given.source}: must be finite; a large number will do")
    return value


def _expected(given: _Given) -> str | None:
    """What a setting must be, in words. None for a table, where msgspec knows the place of the mistake."""
    wanted = msgspec.inspect.type_info(FIELDS[given.name].type)
    kind = wanted.type if isinstance(wanted, msgspec.inspect.Metadata) else None
    match kind.types[0] if isinstance(kind, msgspec.inspect.UnionType) else kind:  # a union only adds None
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


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def variable_of(name: str) -> str:
    return VARIABLE_PREFIX + name.upper()


def is_list(name: str) -> bool:
    return any(get_origin(kind) is list for kind in get_args(FIELDS[name].type))
