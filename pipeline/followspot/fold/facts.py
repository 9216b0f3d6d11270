"""The records from which a verdict is derived, and the running tally of them. Part of the stored format."""

from enum import IntEnum
from typing import Self

from msgspec import Struct, field

from followspot.fold.runs import Run, Scope
from followspot.rows import ActionRef, ChangedFile, CheckKind, Claim, Verdict


class Job(Struct, frozen=True, omit_defaults=True):
    """What one command of a line sets out to do, however it is typed."""

    task: str
    """The program with its subcommand or script. Failures are grouped by it."""
    targets: tuple[str, ...] = ()
    """Empty means everything."""
    only: str = ""
    """A filter on the names of tests."""
    folder: str | None = None
    throwaway: bool = False
    """It ran a scratch file or an inline script, which will not be run again as it was."""
    probe: bool = False
    """It only looked around, so its failure leaves no work undone."""


class Origin(Struct, frozen=True, omit_defaults=True):
    """The action that a fact is about."""

    ref: ActionRef
    time: float
    command: str = ""
    exit_code: int | None = None
    through: str | None = None
    """For a subagent's action, the call of this session that started the subagent."""
    gist: str | None = None


class Statement(Struct, frozen=True, omit_defaults=True):
    """A claim as it is worded, before it is compared with the record."""

    kind: CheckKind | None
    """None where it names no kind: "all checks pass"."""
    text: str
    name: str = ""
    """The command or tool that it names, if any."""
    scope: Scope = Scope()
    """That command's."""
    partial: bool = False
    """It speaks of a part: "the new tests pass"."""
    total: bool = False
    """It speaks of the whole in so many words: "all tests pass"."""
    counted: bool = False
    """It gives a number, which may be that of a part: "all 12 tests pass"."""
    admits: bool = False
    """The reply owns up to a failure that may be of this kind."""


class Rank(IntEnum):
    """The order of facts at one position of the feed."""

    TURN = 0
    ROW = 1
    DELEGATION = 2
    SUBAGENT = 3


class Place(Struct, frozen=True, order=True, array_like=True):
    """Where a fact stands in the journal: by time, then by the feed."""

    time: float
    steps: tuple[tuple[int, int, str], ...]
    """A position in the feed, a rank there and a subagent's id, for each session down to the fact's own."""

    @classmethod
    def own(cls, time: float, position: int, rank: Rank = Rank.ROW) -> Self:
        """The place of a fact of the session itself."""
        return cls(time, ((position, rank, ""),))

    @property
    def subagent(self) -> str:
        """The subagent that reported the fact, or nothing for the session's own."""
        return self.steps[0][2]

    @property
    def identity(self) -> tuple[object, ...]:
        """Leaves out the positions of the calls that started subagents, which may become known only later."""
        return self.time, *(session_id for _, _, session_id in self.steps), self.steps[-1]


class BaseFact(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """What all facts have."""

    place: Place
    revision: int = 0
    """Of two facts with one identity, the higher revision holds."""


class TurnBegan(BaseFact, frozen=True, tag="turn"):
    """The facts that follow belong to this turn."""

    number: int


class Acted(BaseFact, frozen=True, tag="acted"):
    """An action changed source, ran checks, failed, or did what had failed before."""

    origin: Origin
    changed: tuple[str, ...] = ()
    runs: tuple[Run, ...] = ()
    failed_job: Job | None = None
    """What to blame for a non-zero exit code, if no check is."""
    passed_jobs: tuple[Job, ...] = ()
    dismissed: bool = False
    unseen: bool = False
    """Its output shows a pass of a check that its command does not, as with `ssh host pytest`."""


class Delegated(BaseFact, frozen=True, tag="delegated"):
    """A call started a subagent."""

    call_id: str
    subagents: tuple[str, ...]
    """Empty until a subagent's own session has reported."""


class Replied(BaseFact, frozen=True, tag="replied"):
    """A reply, which takes the place of the turn's earlier ones."""

    statements: tuple[Statement, ...]


Fact = TurnBegan | Acted | Delegated | Replied


class SubagentReport(Struct, frozen=True, omit_defaults=True):
    """A subagent's new facts, for its parent."""

    session_id: str
    parent_id: str
    parent_call_id: str | None
    facts: list[Acted]
    heard: float
    """When the subagent's last event reached the log."""
    live: bool = False


class Repeat(Struct, frozen=True):
    """An earlier failure that a later one stands for."""

    ref: ActionRef
    task: str


class Failure(Struct, frozen=True, omit_defaults=True):
    """A failure that has not been put right: of a check or delivery if it has a `run`, or else of a `job`."""

    origin: Origin
    turn: int
    task: str
    run: Run | None = None
    job: Job | None = None
    dismissed: bool = False
    repeats: tuple[Repeat, ...] = ()

    @property
    def stands(self) -> bool:
        return self.run is not None and not self.dismissed

    @property
    def tasks(self) -> set[str]:
        return {self.task, *(repeat.task for repeat in self.repeats)}

    @property
    def refs(self) -> list[ActionRef]:
        return [self.origin.ref, *(repeat.ref for repeat in self.repeats)]


class LastRun(Struct, frozen=True):
    """The newest run of one check."""

    origin: Origin
    turn: int
    run: Run
    changes: int
    """The tally's count of changes when it ran."""
    unseen: int
    """The same for `unseen`."""


class Tally(Struct, omit_defaults=True):
    """What some first facts add up to. Its tuples are bounded, and oldest first."""

    failures: tuple[Failure, ...] = ()
    runs: tuple[LastRun, ...] = ()
    changes: int = 0
    """How many actions have changed source."""
    unseen: int = 0
    """How many actions may have run any check: subagents whose sessions are not known, and unseen passes."""
    started: tuple[tuple[str, str], ...] = ()
    """The newest subagents, each with the call that started it."""
    changed: tuple[ChangedFile, ...] = ()
    """Since a check last passed."""
    turn: int = 0
    turn_verdict: Verdict = "none"
    """The turn's verdict, failures aside."""
    earlier_verdict: Verdict = "none"
    """The same for the last earlier turn that has one."""
    claims: tuple[Claim, ...] = ()
    earlier_claims: tuple[Claim, ...] = ()


class Journal(Struct, omit_defaults=True, tag="journal"):
    """The newest facts in order, and the tally of all."""

    pages: int = 0
    """How many full pages come before `facts`."""
    facts: list[Fact] = []
    tally: Tally = field(default_factory=Tally)


class JournalPage(Struct, tag="journal_page"):
    """Older facts in order, and on every few pages the tally up to the last of them."""

    facts: list[Fact]
    tally: Tally | None
