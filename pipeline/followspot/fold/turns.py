"""Turns, and the state of the session that follows from them and from the passing of time."""

from msgspec.structs import replace

from followspot.fold.entries import Head, PastTurn
from followspot.fold.state import SessionState, turn_key
from followspot.rows import Claim, RunState, TurnRow, Verdict
from followspot.util.text import clip, first_line

SILENT_AFTER = 10 * 60
"""Seconds without an event after which a running session is taken to have broken off."""

_PROMPT_LENGTH = 120
_ERROR_LENGTH = 300
_ASKS_A_PERSON = ("question", "plan")


class Turns:
    """Opens and ends turns for one batch of events, and collects the rows that it changes."""

    def __init__(self, state: SessionState, head: Head) -> None:
        self._state, self._head = state, head
        self._before = head.turn and replace(head.turn)
        self._past: dict[int, TurnRow] = {}

    def prompt(self, text: str, time: float) -> TurnRow:
        """A message from the user opens a turn, unless the current one is still empty and has none."""
        head, turn = self._head, self._head.turn
        if turn is not None and (head.turn_has_work or (text and turn.prompt is not None)):
            self.end(head.row.updated or time)
            self._keep(turn)
            head.turn, head.turn_has_work = None, False
        turn = self._running(time)
        if text:
            turn.prompt = clip(first_line(text), _PROMPT_LENGTH)
            head.row.prompt = head.row.prompt or turn.prompt
        return turn

    def work(self, time: float) -> TurnRow:
        """The agent says or does something. With no new prompt, that takes up the last turn again."""
        turn = self._running(time)
        turn.model = self._head.row.model
        self._head.turn_has_work = True
        self._head.row.error = None
        return turn

    def fail(self, error: str, time: float) -> None:
        """The run stopped by itself, which ends the turn."""
        self._head.row.error = clip(first_line(error), _ERROR_LENGTH) or "the run failed"
        self.end(time)

    def end(self, time: float) -> None:
        head = self._head
        head.open_calls.clear()
        head.unrecorded_call = head.quiet_end = None
        if head.turn is not None and head.turn.ended is None:
            head.turn.ended = max(time, head.turn.started)

    def judge(
        self, number: int, verdict: Verdict, standing: tuple[str, ...], claims: tuple[Claim, ...]
    ) -> TurnRow | None:
        """Sets a turn's verdict, and returns the turn if that changed it. Late news can change a past turn's."""
        turn = self._numbered(number)
        if turn is None or (turn.verdict, turn.standing, turn.claims) == (verdict, standing, claims):
            return None
        turn.verdict, turn.standing, turn.claims = verdict, standing, claims
        if turn is not self._head.turn:
            self._keep(turn)
        return turn

    def changed(self) -> list[TurnRow]:
        return [turn for turn in (*self._past.values(), self._head.turn) if turn is not None and turn != self._before]

    def _numbered(self, number: int) -> TurnRow | None:
        """The turn of this number. None for turn 0, and for one that had passed before verdicts were stored."""
        if not number or (self._head.turn and self._head.turn.id == number):
            return self._head.turn if number else None
        past = self._state.get(turn_key(number), PastTurn)
        return past.row if past else None

    def _keep(self, turn: TurnRow) -> None:
        self._past[turn.id] = turn
        self._state.put(turn_key(turn.id), PastTurn(turn))

    def _running(self, time: float) -> TurnRow:
        head, counts = self._head, self._head.row.counts
        if head.turn is None:
            counts.turns += 1
            head.turn = TurnRow(counts.turns, counts.feed, time)
        # Ends are reported by hooks, which can overtake the last lines of a transcript.
        if time >= max(head.ended or time, head.turn.ended or time):
            head.ended = head.turn.ended = None
        head.quiet_end = None
        return head.turn


def state_of(head: Head) -> RunState:
    if head.ended is not None:
        return "ended"
    if head.unrecorded_call or any(call.waiting or call.kind in _ASKS_A_PERSON for call in head.open_calls.values()):
        return "waiting"
    if head.turn is None or head.turn.ended is not None:
        return "idle"
    return "silent" if head.silent else "running"


def next_deadline(head: Head) -> float | None:
    """When the state that its row shows will change, if no event comes."""
    if head.quiet_end is not None:
        return head.quiet_end
    return head.heard + SILENT_AFTER if head.row.state == "running" else None


def earlier(one: float | None, other: float | None) -> float | None:
    """The earlier of two deadlines, where None is never."""
    return other if one is None or (other is not None and other < one) else one
