import pytest

from tests.alerts.receiver import Receiver
from tests.alerts.rig import rig  # noqa: F401 - a fixture


@pytest.fixture
def receiver():
    with Receiver() as own:
        yield own


@pytest.fixture
def other_receiver():
    with Receiver() as own:
        yield own


@pytest.fixture
def config(tmp_path):
    """Writes a settings file, and gives the flag that names it."""

    def written(text):
        (tmp_path / "config.toml").write_text(text)
        return ["--config", tmp_path / "config.toml"]

    return written
