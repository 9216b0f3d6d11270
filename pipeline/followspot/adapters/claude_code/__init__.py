"""Claude Code.

Limits:

- It never states exit code 0, so a result that is no error counts as 0. Up to version 2.0.27 a failure has no code
  either, and shows as an error.
- Where it takes an exit code for an answer, as with `grep`'s 1, the command is "done". A subagent's records often
  leave that out, and such a command then shows 0.
- A background command, monitor or agent is "done" until a notification or a poll gives its outcome. One that is
  stopped never gets a code.
- An interactive fork is known only by the records that it shares with a file beside it. The file that stopped or
  went on first is taken for the original.
- A notebook edit shows the cell's new source as added, since the call does not give the old one.
"""
