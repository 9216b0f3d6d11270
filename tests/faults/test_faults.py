"""After each fault, the state, the notices and what viewers hold are those of an undisturbed run."""

import random
import shutil
from pathlib import Path

import pytest

import followspot
from tests.faults import faults
from tests.faults.outcome import check_outcome, undisturbed_outcome
from tests.faults.rig import Rig, Undisturbed
from tests.faults.traffic import EVENTS_IN_A_POST, POSTS_IN_A_SURGE, Traffic, posts_of

pytestmark = pytest.mark.timeout(400)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with Undisturbed(tmp_path_factory.mktemp("undisturbed")) as own:
        yield own.start()


def put_through(fault, rig, undisturbed, name, surges=faults.SURGES_IN_A_FAULT + 1):
    sessions = [f"{name}-{number}" for number in range(12)]
    posts = posts_of(sessions, surges * POSTS_IN_A_SURGE * EVENTS_IN_A_POST, seed=name)
    expected = undisturbed_outcome(undisturbed, sessions, posts)
    with Traffic(rig, sessions, posts) as traffic:
        fault(rig, traffic.sender, random.Random(name))
        check_outcome(traffic, expected)


class TestOnKafka:
    @pytest.fixture(scope="class")
    @staticmethod
    def rig(tmp_path_factory, broker):
        with Rig(tmp_path_factory.mktemp("kafka"), broker) as own:
            yield own.start()

    @pytest.mark.parametrize("fault", faults.ON_KAFKA)
    def test_nothing_is_lost_or_counted_twice(self, fault, rig, undisturbed):
        put_through(fault, rig, undisturbed, f"kafka-{fault.__name__}")


class TestOnARedisStream:
    @pytest.fixture(scope="class")
    @staticmethod
    def rig(tmp_path_factory):
        with Rig(tmp_path_factory.mktemp("stream")) as own:
            yield own.start()

    @pytest.mark.parametrize("fault", faults.ON_EITHER_LOG)
    def test_nothing_is_lost_or_counted_twice(self, fault, rig, undisturbed):
        put_through(fault, rig, undisturbed, f"stream-{fault.__name__}")


def test_without_the_fence_a_frozen_worker_does_harm(tmp_path, broker, undisturbed):
    patched = shutil.copytree(Path(followspot.__file__).parent, tmp_path / "patched" / "followspot")
    script, fence = patched / "store" / "lua" / "commit.lua", "  return 0\n"
    assert script.read_text().count(fence) == 1
    script.write_text(script.read_text().replace(fence, ""))

    def frozen_with_a_cold_cache(rig, sender, chance):
        """A worker that has all of a session in its cache could write it all again, and so undo its own harm."""
        sender.surge()
        sender.wait()
        rig.wait_until_folded()
        faults.redis_killed(rig, sender, chance)
        faults.worker_frozen(rig, sender, chance)

    def strike(rig):
        # A late commit is harmless if its sessions have not changed since, so one strike may not show.
        for attempt in range(4):
            # Just the surges that it takes: with more, the other worker's next commit could write over the harm.
            put_through(frozen_with_a_cold_cache, rig, undisturbed, f"unfenced-{attempt}", surges=6)

    with (
        Rig(tmp_path / "rig", broker, PYTHONPATH=str(patched.parent)) as rig,
        pytest.raises(AssertionError, match=r"(the state|a viewer) differs from the undisturbed run"),
    ):
        strike(rig.start())
