import pytest

from tests.fleet.team import Team


@pytest.fixture
def team(server):
    return Team(server)
