"""Reads the fleet's filters from a request. Every route that lists, counts or searches sessions takes them."""

from collections.abc import Sequence
from datetime import UTC
from typing import Any, TypeVar, get_args

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from followspot.rows import RunState, Verdict
from followspot.store.filters import Query, Scope, Sort, StateFilter
from followspot.store.summary import FACETS, Redness
from followspot.store.terms import plain
from followspot.util.times import FORMS, parse_time

Choice = TypeVar("Choice", bound=str)

LONGEST_PHRASE = 500

_MOST_VALUES = 100
_STATES = {"state": ("state", RunState), "red": ("redness", Redness), "verdict": ("verdict", Verdict)}
"""Each parameter, with the field of a summary that it filters and the values that it may have."""
_KNOWN = frozenset(
    {
        *FACETS,
        *_STATES,
        "q",
        "label",
        "parent",
        "session",
        "prefix",
        "file",
        "since",
        "until",
        "attention",
        "sort",
        "fold",
    }
    | {"page", "limit", "token"}
)


def query_of(request: HTTPConnection) -> Query:
    given = request.query_params
    phrase = plain(given.get("q", ""))
    if len(phrase) > LONGEST_PHRASE:
        raise HTTPException(400, f"q may be at most {LONGEST_PHRASE} characters")
    if any("=" not in label for label in _values(request, "label")):
        raise HTTPException(400, "label must be NAME=VALUE")
    scope = Scope(
        choices=tuple((name, frozenset(values)) for name in FACETS if (values := _values(request, name))),
        labels=frozenset(_values(request, "label")),
        parent=given.get("parent", ""),
        session=given.get("session", ""),
        prefix=given.get("prefix", ""),
        since=_time(request, "since", Scope().since),
        until=_time(request, "until", Scope().until),
        phrase=phrase,
        file=plain(given.get("file", "")).removeprefix("./"),
    )
    states = ((field, _choices(request, name, get_args(kind))) for name, (field, kind) in _STATES.items())
    standing = StateFilter(
        tuple((field, frozenset(values)) for field, values in states if values), is_on(request, "attention")
    )
    return Query(scope, standing, choice_of(request, "sort", get_args(Sort)), is_on(request, "fold"))


def remarks(request: HTTPConnection, trouble: str | None, *own: str) -> dict[str, Any]:
    """Returns the fields by which a reply admits what it left out. `own` are the route's other parameters."""
    ignored = [name for name in request.query_params if name not in _KNOWN and name not in own]
    return {name: value for name, value in {"ignored": ignored, "incomplete": trouble}.items() if value}


def choice_of(request: HTTPConnection, name: str, allowed: Sequence[Choice]) -> Choice:
    """The value of a parameter, which must be one of `allowed`. The first of those is the default."""
    return next(iter(_choices(request, name, allowed)), allowed[0])


def is_on(request: HTTPConnection, name: str) -> bool:
    return choice_of(request, name, ("false", "true")) == "true"


def _values(request: HTTPConnection, name: str) -> list[str]:
    values = [value for value in request.query_params.getlist(name) if value]
    if len(values) > _MOST_VALUES:
        raise HTTPException(400, f"{name} may be given at most {_MOST_VALUES} times")
    return values


def _choices(request: HTTPConnection, name: str, allowed: Sequence[Choice]) -> list[Choice]:
    """The values of a parameter, which may be repeated, or hold several with commas between."""
    given = [word for value in _values(request, name) for word in value.split(",")]
    if not set(given) <= set(allowed):
        raise HTTPException(400, f"{name} must be one of: {', '.join(allowed)}")
    return [choice for choice in allowed if choice in given]


def _time(request: HTTPConnection, name: str, default: float) -> float:
    text = request.query_params.get(name)
    try:
        return parse_time(text, UTC, is_end=name == "until") if text else default
    except ValueError:
        raise HTTPException(400, f"{name} must be {FORMS}") from None
