"""Programs that tests need."""

import os
import shutil

import pytest


def unavailable(reason):
    """Skips the test. CI has installed everything, so there it fails instead."""
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def program(*names):
    """The path of the first of these that is installed."""
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return found or unavailable(f"{names[0]} is not installed")
