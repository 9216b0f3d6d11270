import pytest

from tests.archive.rig import Rig


@pytest.fixture
def rig(connection, archive_address):
    """Runs the test once on each kind of archive."""
    made = Rig(connection, archive_address)
    yield made
    made.archive.close()
