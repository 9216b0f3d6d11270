"""Three brokers, of which a leader is killed, stopped or frozen. The end must be that of an undisturbed run."""

import argparse
import re
import signal
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from benchmarks.figures import print_table
from tests.faults.outcome import check_outcome, undisturbed_outcome
from tests.faults.rig import TIMEOUT, Rig, Undisturbed
from tests.faults.traffic import Traffic, posts_of
from tests.support.kafka import Broker
from tests.support.waiting import eventually

_SESSIONS = [f"s{number}" for number in range(20)]
_SETTINGS = ["offsets.topic.replication.factor=3", "offsets.topic.num.partitions=3", "broker.session.timeout.ms=9000"]


class Member(Broker):
    """A broker in the cluster of another, which stays the only controller."""

    def __init__(self, folder: Path, number: int, first: Broker) -> None:
        super().__init__(folder)
        (cluster,) = re.findall("cluster.id=.*", (first.folder / "data" / "meta.properties").read_text())
        (folder / "data").mkdir()
        (folder / "data" / "meta.properties").write_text(f"version=1\n{cluster}\nnode.id={number}\n")
        self._own = ["process.roles=broker", f"node.id={number}", f"listeners=PLAINTEXT://{self.address}"]
        self._own.append(f"controller.quorum.voters=1@127.0.0.1:{first.port + 1}")

    def start(self) -> Broker:
        return super().start(*_SETTINGS, *self._own)


def partitions(broker: Broker) -> list[dict]:
    topics = broker.administer(lambda admin: admin.describe_topics())
    return [partition for topic in topics if not topic["is_internal"] for partition in topic["partitions"]]


def fail_over(ending: signal.Signals, first: Broker, members: dict[int, Member], traffic: Traffic) -> list[str]:
    led = Counter(partition["leader"] for partition in partitions(first))
    number = max(members, key=led.__getitem__)
    leader, sender = members[number], traffic.sender
    sender.surge()
    sender.wait(left=6)
    began = time.monotonic()
    leader.popen.send_signal(ending)
    sender.surge()
    sender.wait()
    acknowledged = time.monotonic() - began
    traffic.installation.wait_until_folded()
    folded = time.monotonic() - began
    leader.kill()
    leader.start()
    eventually(lambda: all(len(one["isr"]) == 3 for one in partitions(first)), "the replicas catch up", TIMEOUT)
    return [ending.name, f"{led[number]}", f"{acknowledged:.1f} s", f"{folded:.1f} s"]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    posts = posts_of(_SESSIONS, 1000, seed=1)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with Undisturbed(folder / "undisturbed") as undisturbed:
            expected = undisturbed_outcome(undisturbed.start(), _SESSIONS, posts)
        first = stack.enter_context(Broker(folder / "1")).start(*_SETTINGS)
        members = {
            number: stack.enter_context(Member(folder / f"{number}", number, first)).start() for number in (2, 3)
        }
        rig = stack.enter_context(Rig(folder / "rig", first)).start()
        traffic = stack.enter_context(Traffic(rig, _SESSIONS, posts))
        rows = [fail_over(one, first, members, traffic) for one in (signal.SIGSTOP, signal.SIGKILL, signal.SIGTERM)]
        check_outcome(traffic, expected)
    print_table(["Signal", "Partitions that it led", "Until posts are taken", "Until they are folded"], rows)


if __name__ == "__main__":
    main()
