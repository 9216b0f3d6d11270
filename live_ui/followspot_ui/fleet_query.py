"""The fleet's filters, as an address spells them."""

from collections.abc import Sequence
from typing import TypeVar, get_args

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from followspot.fleet.entries import Redness
from followspot.fleet.filters import Query, Scope, Sort, Standing
from followspot.fleet.pulse import SPANS
from followspot.fleet.terms import plain
from followspot.rows import SessionState

Choice = TypeVar("Choice", bound=str)

_LONGEST_PHRASE = 500


def query_of(request: HTTPConnection) -> Query:
    phrase = plain(request.query_params.get("q", ""))
    if len(phrase) > _LONGEST_PHRASE:
        raise HTTPException(400, f"q may be at most {_LONGEST_PHRASE} characters")
    if any("=" not in label for label in _values(request, "label")):
        raise HTTPException(400, "label must be NAME=VALUE")
    scope = Scope(
        agents=frozenset(_values(request, "agent")),
        projects=frozenset(_values(request, "project")),
        labels=frozenset(_values(request, "label")),
        parent=request.query_params.get("parent", ""),
        phrase=phrase,
    )
    standing = Standing(
        states=frozenset(_choices(request, "state", get_args(SessionState))),
        redness=frozenset(_choices(request, "red", get_args(Redness))),
        needs_a_person=_is_on(request, "attention"),
    )
    return Query(scope, standing, _choice(request, "sort", get_args(Sort)), _is_on(request, "fold"))


def span_of(request: HTTPConnection) -> str:
    return _choice(request, "span", [*SPANS])


def _values(request: HTTPConnection, name: str) -> list[str]:
    return [value for value in request.query_params.getlist(name) if value]


def _choices(request: HTTPConnection, name: str, allowed: Sequence[Choice]) -> list[Choice]:
    """The parameter may be repeated, or hold several with commas between."""
    given = [word for value in _values(request, name) for word in value.split(",")]
    if not set(given) <= set(allowed):
        raise HTTPException(400, f"{name} must be one of: {', '.join(allowed)}")
    return [choice for choice in allowed if choice in given]


def _choice(request: HTTPConnection, name: str, allowed: Sequence[Choice]) -> Choice:
    """The first is the default."""
    return next(iter(_choices(request, name, allowed)), allowed[0])


def _is_on(request: HTTPConnection, name: str) -> bool:
    return _choice(request, name, ("false", "true")) == "true"
