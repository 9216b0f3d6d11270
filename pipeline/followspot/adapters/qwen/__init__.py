"""Qwen Code.

Limits:

- Qwen Code records no cache writes. Its background commands are "done" until a notification gives their code.
- It does not record that it has given up on an API error. An error that may pass, such as a 503, fails the run once
  it has come 7 times, which is how often it tries by default.
"""
