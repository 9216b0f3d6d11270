"""OpenCode.

Limits:

- OpenCode 2 does not show a command's output while it runs.
- It records no branch.
- If the same run is appended to one stream twice, its turns count again.
"""
