"""Pi.

Limits:

- Pi never states exit code 0, so a result that is no error counts as 0. Version 0.73.1 also reports a command that
  a signal killed as no error.
- Pi has no subagents and records no branch. It does not say whether a write replaced a file, so one that was not
  read first shows as created.
- The calls of a Pi script show when the script ends, with no output unless they failed.
- It does not record that it has given up on an API error. An error that may pass, such as a 503, fails the run once
  it has come 4 times, which is how often it tries by default.
"""
