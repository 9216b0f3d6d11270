"""Codex.

Limits:

- In Code Mode a script is one action, and each command, patch and connector call that it ran is another. Codex
  records those when they end, so until then only the script shows as running.
- Some rollouts keep only the script. Its commands are then read from its text, and have an exit code only if the
  script printed it.
- A command that outlasts its call shows as running, and its polls add to its output. If it outlives the turn, it is
  "done" until a poll gives its code.
- A thread's new name shows when its next turn ends.
- A fork's copied history is not shown, and the fork has the label `forked_from`.
- The call ids of `codex exec --json` always get a suffix.
- If the same run is appended to one stream twice, its actions and messages count again.
"""
