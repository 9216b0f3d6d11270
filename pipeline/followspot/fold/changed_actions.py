"""The actions that one batch of events has changed."""

from followspot.fold.entries import Action, Head
from followspot.fold.state import SessionState, action_key


class ChangedActions:
    def __init__(self, state: SessionState, head: Head) -> None:
        self._state = state
        self._head = head
        self.by_id: dict[str, Action] = {}

    def save(self, action: Action) -> None:
        assert action.row is not None
        if action.row.id not in self.by_id:
            self.by_id[action.row.id] = action
            self._state.put(action_key(action.row.id), action)

    def give_up(self, action: Action) -> None:
        """Marks an action that could not be interpreted, so that it stays visible and the stream goes on."""
        if not action.plain:
            action.plain = True
            self._head.row.counts.unhandled += 1
            self.save(action)
