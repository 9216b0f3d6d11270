"""What the routes work with. The commands put it together."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec import Struct
from starlette.requests import HTTPConnection

from followspot.archive.sessions import Archive
from followspot.fleet.query.overview import Overview
from followspot.fold.settings import FoldSettings
from followspot.log.intake import Intake
from followspot.masking import Masker
from followspot.sources.status import SourcesStatus
from followspot.store.reader import Store
from followspot.store.retention import Keep
from followspot.store.wakeups import Wakeups

if TYPE_CHECKING:  # it brings httpx, which would add a tenth to every start
    from followspot.ask.asker import Asker


class Invocation(Struct, frozen=True):
    """How to run the server's own program from another shell, as shell words."""

    program: str
    options: str
    """What leads a command to the server's tokens."""


@dataclass(frozen=True, slots=True)
class Services:
    store: Store
    intake: Intake
    wakeups: Wakeups
    fleet: Overview
    archive: Archive | None
    keep: Keep
    fold: FoldSettings
    masker: Masker
    asker: "Asker | None"
    """None while no model is named."""
    invocation: Invocation
    sources: Callable[[], SourcesStatus | None]
    """What is known of the followed folders, if this process follows any."""
    trouble: Callable[[], str | None]
    """Why this process's worker cannot commit, if it has one."""


def services(connection: HTTPConnection) -> Services:
    found: Services = connection.app.state.services
    return found
