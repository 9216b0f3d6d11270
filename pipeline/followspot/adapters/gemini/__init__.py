"""Gemini CLI.

Limits:

- It never reports how a background command ended, and records no branch. Older versions do not record running
  calls.
- It marks no end of turn, so a turn ends five seconds after a reply with no calls.
- The error that stops a headless run is only in its stream.
- Rewinding a chat removes no actions. Where it has shortened an old result, the exit code is still read, but a
  file's text is not.
- Its stream names no folder, so a file that is named by both a relative and an absolute path has two rows.
- Its stream counts subagents' tokens with their parent's.
- If the same run is appended to one stream twice, its messages and turns count again.
"""
