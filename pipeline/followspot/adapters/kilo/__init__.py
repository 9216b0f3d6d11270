"""Kilo.

Limits:

- It records no branch.
- Its stream cannot be told from OpenCode's, and is shown as that.
"""
