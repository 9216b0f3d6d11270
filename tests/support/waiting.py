import time

import httpx


def eventually(condition, what=None, seconds=30):
    """Gives the condition's first true value. Until then it may also fail an assertion, or find no server."""
    deadline, last = time.monotonic() + seconds, None
    while time.monotonic() < deadline:
        try:
            if last := condition():
                return last
        except (AssertionError, KeyError, OSError, httpx.HTTPError) as error:
            last = error
        time.sleep(0.02)
    raise AssertionError(f"not within {seconds} s: {what or condition.__name__} (last: {last!r:.500})")
