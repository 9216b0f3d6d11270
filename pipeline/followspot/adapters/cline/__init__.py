"""Cline.

Limits:

- One call can run several commands or reads. Each is an action, with the ids `call_1`, `call_1.2` and so on.
- A subagent does not name the call that started it. The page links the two if only one call has its task's first line.
- Its `--json` output is not read, and neither are the `tasks` folders of its editor extension.
"""
