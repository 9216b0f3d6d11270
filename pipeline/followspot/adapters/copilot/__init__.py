"""GitHub Copilot CLI.

Limits:

- A command that outlasts its call is "done" until a poll or a notification gives its code.
- Versions up to 1.0.80 at least state input tokens only when they exit, and a subagent's then count for its parent.
- The cost is that of the tokens at list prices, not that of premium requests.
- Its stream names no folder, and its session gets an id of followspot's own.
"""
