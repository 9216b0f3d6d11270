"""Random faults, one after another, on real processes and Kafka. The end must be that of an undisturbed run."""

import argparse
import random
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.figures import print_table
from tests.faults.faults import ON_KAFKA, SURGES_IN_A_FAULT
from tests.faults.outcome import check_outcome, undisturbed_outcome
from tests.faults.rig import Rig, Undisturbed
from tests.faults.traffic import EVENTS_IN_A_POST, POSTS_IN_A_SURGE, Traffic, posts_of
from tests.support.kafka import Broker

_SESSIONS = [f"soak-{number}" for number in range(60)]
_WATCHED = 4
_EVENTS_IN_A_FAULT = (SURGES_IN_A_FAULT + 1) * POSTS_IN_A_SURGE * EVENTS_IN_A_POST


def soak(folder: Path, faults: int, events: int, seed: int) -> None:
    posts, chance, taken = posts_of(_SESSIONS, events, seed), random.Random(seed), defaultdict(list)
    with Undisturbed(folder / "undisturbed") as undisturbed:
        state, notices = expected = undisturbed_outcome(undisturbed.start(), _SESSIONS, posts)
    with (
        Broker(folder / "kafka").start() as broker,
        Rig(folder / "rig", broker) as rig,
        Traffic(rig.start(), _SESSIONS, posts, _WATCHED) as traffic,
    ):
        for number in range(1, faults + 1):
            fault, began = chance.choice(ON_KAFKA), time.monotonic()
            print(f"{number}: {fault.__name__}, after {traffic.sender.acknowledged} posts", flush=True)
            fault(rig, traffic.sender, chance)
            taken[fault.__name__].append(time.monotonic() - began)
            traffic.sender.send_up_to(len(posts) * number // faults)
        check_outcome(traffic, expected)
        received, set_aside = len(rig.webhook.notices), rig.gateways[0].get("status")["set_aside"]
    assert not set_aside, set_aside
    rows = [[name, len(own), f"{statistics.median(own):.1f} s", f"{max(own):.1f} s"] for name, own in taken.items()]
    print_table(["Fault", "Times", "Median, with mending", "Longest"], sorted(rows))
    actions, distinct = sum(len(own["actions"]) for own in state.values()), len(notices["all"])
    print(
        f"Seed {seed}: {faults} faults over {events:,} events. The state ({actions:,} actions), {_WATCHED} viewers and"
    )
    print(f"{distinct:,} notices equal the undisturbed run's. Notices that came again: {received - distinct:,}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1, help="fixes the events and the faults, but not their timing")
    options = parser.parse_args()
    if not 0 < options.faults <= options.events // _EVENTS_IN_A_FAULT:
        parser.error(f"there must be a fault, and {_EVENTS_IN_A_FAULT} events for each")
    folder = Path(tempfile.mkdtemp(prefix="followspot-soak-"))
    print(f"If it fails, the processes' logs stay in {folder}")
    soak(folder, options.faults, options.events, options.seed)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
