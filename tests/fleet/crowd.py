"""A seeded fleet that looks like a real one, for benchmarks and pictures."""

import itertools
import random

from tests.support.events import call, info, message, run, use

_AGENTS = ["claude-code", "claude-code", "codex", "gemini-cli", "opencode"]
_PROJECTS = ["shop", "billing", "search-api", "mobile", "infra", "docs-site"]
_VERBS = ["Fix", "Speed up", "Add tests for", "Refactor", "Document", "Find the leak in"]
_THINGS = ["the cart total", "invoice rounding", "the retry queue", "session expiry", "the CSV export", "rate limits"]
_CHECKS = ["pytest -q", "npm run build", "cargo test --workspace", "make lint"]
_CHORES = ["git status", "git diff --stat", "ls src", "rg -n TODO src"]
_FILES = ["cart", "invoice", "queue", "session", "export", "limits"]


class Crowd:
    def __init__(self, seed=1):
        self._random = random.Random(seed)
        self._calls = itertools.count()

    def opening(self, session, time, parent=None):
        pick = self._random.choice
        labels = {"host": f"ci-{self._random.randrange(12):02}", "team": pick(["web", "data", "platform"])}
        facts = {"agent": pick(_AGENTS), "cwd": f"/srv/{pick(_PROJECTS)}", "labels": labels, "parent_id": parent}
        usage = {name: self._random.randrange(200, 90_000) for name in ("input", "cached", "output")}
        return [
            info(session, time=time, **facts),
            message(session, f"{pick(_VERBS)} {pick(_THINGS)}", time=time),
            message(session, "Done, and all tests pass.", "assistant", usage=usage, time=time),
        ]

    def action(self, session, time):
        """A call and its result."""
        chance, pick, call_id = self._random.random(), self._random.choice, f"c{next(self._calls)}"
        path = f"src/{pick(_FILES)}/{pick(_FILES)}.py"
        if chance < 0.35:
            events = use(session, call_id, "read", {"file_path": path}, "total = 0\n")
        elif chance < 0.6:
            events = use(session, call_id, "edit", {"file_path": path, "old_string": "a\n", "new_string": "b\nc\n"})
        elif chance < 0.8:
            events = run(session, call_id, pick(_CHORES))
        else:
            events = run(session, call_id, _CHECKS[sum(session.encode()) % len(_CHECKS)], int(chance > 0.975))
        return [event | {"time": time} for event in events]

    def history(self, session, ended, actions):
        """A whole session that has ended."""
        events = self.opening(session, ended - 20 * actions)
        for left in reversed(range(actions)):
            events += self.action(session, ended - 20 * left)
        events.append({"type": "session_end", "session_id": session, "time": ended})
        return [event | {"backfill": True} for event in events]

    def under_way(self, session, now, actions, parent=None):
        """A session that is running, or now and then waiting for a person."""
        step = self._random.uniform(5, 3500 / actions)
        events = self.opening(session, now - step * actions, parent)
        for left in reversed(range(actions)):
            events += self.action(session, now - step * left)
        chance = self._random.random()
        if chance < 0.3:
            events.append(call(session, "open", "terraform apply" if chance < 0.004 else "pytest -q"))
        if chance < 0.004:
            events.append({"type": "tool_progress", "session_id": session, "waiting": True})
        return events
