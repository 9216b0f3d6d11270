"""Is it still red? A failure stands until a later call, that covers it, passes."""

from msgspec.structs import replace

from followspot.fold.entries import Action, Head, Job, Red, RedList
from followspot.fold.state import REDS, SessionState, action_key
from followspot.fold.verdict.commands import covers, failed_job, folder_name, passed_jobs
from followspot.rows import LastRed
from followspot.tools import arguments as spelt
from followspot.tools.status import printed_by
from followspot.util.jsontext import as_object
from followspot.util.text import clip

_MOST_REDS = 64
_GREENS = "greens"
_GREENS_LOOKED_AT = 256
_COMMAND_LENGTH = 80


def command_of(action: Action) -> str:
    """All lines of a terminal's command, and the object of any other action."""
    assert action.row is not None
    assert action.call is not None
    command = spelt.command(as_object(action.call.arguments)) if action.row.kind == "terminal" else None
    return command or action.row.object or ""


class Reds:
    """Serves one batch of events. It is told of each command when it is called, and when it ends."""

    def __init__(self, state: SessionState, head: Head) -> None:
        self._state = state
        self._head = head

    def called(self, action: Action) -> None:
        self._head.awaited_codes += 1
        action.greens_before = self._head.greens

    def failed(self, action: Action, live: bool) -> Job | None:
        """The job that is red now. None if the exit code is no failure, or the job has passed since."""
        row = action.row
        assert row is not None
        assert row.exit_code is not None
        self._head.awaited_codes -= 1
        job = failed_job(command_of(action), action.cwd, row.exit_code)
        if job is None:
            return None
        self._head.row.counts.failures += 1
        job = self._placed(job, action)
        if self._has_passed_since(job, action):
            return None
        reds = self._reds()
        if not any(red.job == job and red.position > row.position for red in reds):
            shown = LastRed(row.id, row.object and clip(row.object, _COMMAND_LENGTH), row.exit_code)
            reds = [*(red for red in reds if red.job != job), Red(job, row.position, shown, unreported=live)]
            self._keep(sorted(reds, key=lambda red: red.position)[-_MOST_REDS:])
        return job

    def passed(self, action: Action) -> dict[str, bool]:
        """The red tasks that it ran, each with whether it is fixed now."""
        head, row = self._head, action.row
        assert row is not None
        head.awaited_codes -= row.exit_code is not None
        if head.awaited_codes:  # an earlier command may yet turn out to have failed
            self._state.append(_GREENS, head.greens, row.id)
            head.greens += 1
        reds = self._reds()
        if not reds:
            return {}
        line, tasks = command_of(action).lower(), {red.job.task for red in reds}
        if not any(all(word in line for word in task.lower().split()) for task in tasks):
            return {}
        jobs = [job for job in self._passed_jobs(action) if job.task in tasks]
        left = reds
        for job in jobs:
            left = [red for red in left if red.position > row.position or not covers(job, red.job)]
        if len(left) < len(reds):
            self._keep(left)
            tasks = {red.job.task for red in left}
        return {job.task: job.task not in tasks for job in jobs}

    def take_unreported(self) -> list[Red]:
        """The live failures that still stand and that no earlier call of this gave, oldest first."""
        reds = self._reds()
        unreported = [red for red in reds if red.unreported]
        if unreported:
            self._keep([replace(red, unreported=False) for red in reds])
        return unreported

    def _has_passed_since(self, job: Job, action: Action) -> bool:
        assert action.row is not None
        start = max(action.greens_before, self._head.greens - _GREENS_LOOKED_AT)
        keys = [action_key(call_id) for call_id in self._state.slice(_GREENS, start, self._head.greens)]
        self._state.fetch(keys)
        return any(
            covers(passed, job)
            for green in (self._state.get(key, Action) for key in keys)
            if green and green.row and green.row.status == "ok" and green.row.position > action.row.position
            for passed in self._passed_jobs(green)
        )

    def _passed_jobs(self, action: Action) -> list[Job]:
        assert action.result is not None
        has_code = action.row is not None and action.row.exit_code is not None
        jobs = passed_jobs(command_of(action), action.cwd, printed_by(action.result), has_code=has_code)
        return [self._placed(job, action) for job in jobs]

    @staticmethod
    def _placed(job: Job, action: Action) -> Job:
        """A folder among the call's arguments counts as a `cd` does."""
        assert action.call is not None
        folder = spelt.text(as_object(action.call.arguments), spelt.FOLDER)
        return replace(job, folder=folder_name(folder)) if folder and job.folder is None else job

    def _reds(self) -> list[Red]:
        stored = self._state.get(REDS, RedList) if self._head.row.counts.still_red else None
        return stored.reds if stored else []

    def _keep(self, reds: list[Red]) -> None:
        self._state.put(REDS, RedList(reds) if reds else None)
        self._head.row.counts.still_red = len({red.job.task for red in reds})
        self._head.row.last_red = reds[-1].shown if reds else None
