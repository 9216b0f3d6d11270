"""Cline.

Limits:

- One call can run several commands or reads. Each is an action, with the ids `call_1`, `call_1.2` and so on.
- A subagent is listed under its parent, but the call that started it has no link to it.
- Its `--json` output is not read, and neither are the `tasks` folders of its editor extension.
"""
