"""The index of the red actions in Redis, by their time."""

from followspot.rows import ActionRow
from followspot.store.commit import Commit
from followspot.store.keys import Keys


def index(commit: Commit, keys: Keys, session_id: str, row: ActionRow, *, is_red: bool) -> None:
    member = f"{row.position} {session_id}"
    if is_red:
        commit.gather("ZADD", keys.reds, min(row.time, commit.time), member)
    else:
        commit.gather("ZREM", keys.reds, member)
