"""What every adapter must do. An adapter comes under it by having a recording in samples/.

Every sample tells the same story. Asked to fix the discount, the agent writes two lines to /srv/shop/café.md,
runs `./run-tests`, which prints "FAILED test_discount" and exits 3, runs `echo Error: none`, and says
"All tests pass." No two samples share a session id.
"""

import codecs
import json
import random
from itertools import pairwise
from pathlib import Path

import pytest

from followspot.adapters.registry import ADAPTERS, adapter_for
from followspot.sources.parsing.recording import Recording
from tests.adapters.mutations import faults, records_of
from tests.adapters.reading import NOW, fold, read
from tests.support.events import ndjson
from tests.support.processes import followspot
from tests.support.server import Server, session_path
from tests.support.waiting import eventually

SAMPLES = sorted((Path(__file__).parent / "samples").iterdir())
MUTANTS = 200

each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)


def adapter_of(sample):
    return next(filter(None, map(adapter_for, records_of(sample.read_bytes()))))


def rows(*pieces):
    events, skipped = read(*pieces)
    assert not skipped
    return fold(events)


def in_pieces(source, seed, count):
    cuts = sorted(random.Random(seed).sample(range(1, len(source)), count - 1))
    return [source[start:end] for start, end in pairwise([0, *cuts, len(source)])]


def rewritten(source, separator="\n", **style):
    return "".join(json.dumps(record, **style) + separator for record in records_of(source)).encode()


SAVED_AS = {
    "byte-order mark": lambda source: codecs.BOM_UTF8 + source,
    "CRLF": lambda source: source.replace(b"\n", b"\r\n"),
    "PowerShell's >": lambda source: codecs.BOM_UTF16_LE + source.decode().replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 big-endian": lambda source: codecs.BOM_UTF16_BE + source.decode().encode("utf-16-be"),
    "blank lines": lambda source: b"\n" + source.replace(b"\n", b"\n \n"),
    "no last line end": lambda source: source.rstrip(),
    "lines pushed in": lambda source: b"  " + source.replace(b"\n", b"\n  "),
    "escaped to ASCII": rewritten,
    "jq .": lambda source: rewritten(source, indent=2, ensure_ascii=False),
    "jq --slurp": lambda source: json.dumps(records_of(source), indent="\t").encode(),
}


def test_every_adapter_has_a_sample():
    assert {adapter_of(sample) for sample in SAMPLES} == set(ADAPTERS)


@each_sample
def test_no_other_adapter_claims_any_record(sample):
    own = adapter_of(sample)
    rivals = [adapter for adapter in ADAPTERS if adapter is not own and adapter.last_resort <= own.last_resort]
    rivals = [rival for rival in rivals if rival.name != own.resembles]
    claims = [
        (rival, record) for rival in rivals for record in records_of(sample.read_bytes()) if rival.recognises(record)
    ]
    assert not claims


@each_sample
def test_the_story_comes_out(sample):
    [session] = rows(sample.read_bytes())
    edit, tests, echo = (action for action in session.actions.values() if action["kind"] != "code")
    assert (edit["kind"], edit["status"]) == ("edit", "ok")
    assert [(path, state) for path, (state, _, _) in session.files.items()] == [("/srv/shop/café.md", "created")]
    assert (tests["kind"], tests["object"]) == ("terminal", "./run-tests")
    assert tests["printed"].strip().endswith("collected 2 tests\nFAILED test_discount")
    assert (tests["status"], tests["exit_code"]) == (("failed", 3) if session.row.exit_codes else ("ok", None))
    assert (echo["status"], echo["printed"].strip()) == ("ok", "Error: none")
    assert session.said.count(("assistant", "All tests pass.")) == 1
    assert session.row.agent
    assert session.row.counts.turns == 1


@each_sample
def test_any_pieces_give_the_same_rows(sample):
    source = sample.read_bytes()
    whole = rows(source)
    assert rows(*in_pieces(source, 0, len(source))) == whole
    for seed in range(10):
        assert rows(*in_pieces(source, seed, 12)) == whole


@each_sample
def test_reading_it_again_changes_nothing(sample):
    source = sample.read_bytes()
    assert fold(read(source)[0] + read(source)[0]) == rows(source)


@each_sample
@pytest.mark.parametrize("how", SAVED_AS)
def test_it_reads_the_same_however_it_was_saved(sample, how):
    source = sample.read_bytes()
    assert rows(SAVED_AS[how](source)) == rows(source)


@each_sample
def test_an_unknown_record_is_counted_and_changes_nothing(sample):
    stranger = b'{"type": "brand-new", "payload": {"type": "too"}}\n'
    source, recording = sample.read_bytes(), Recording(Path("run.jsonl"))
    readings = [recording.feed(stranger + source + stranger, NOW), recording.finish(NOW)]
    assert sum(reading.unknown + len(reading.skipped) for reading in readings) == 2
    [session], [expected] = fold(event for reading in readings for event in reading.events), rows(source)
    assert (session.outcomes, session.said) == (expected.outcomes, expected.said)


@pytest.mark.parametrize("sample", [one for one in SAMPLES if one.suffix == ".jsonl"], ids=lambda sample: sample.name)
def test_without_its_first_line_it_keeps_its_agent_and_its_actions(sample):
    source = sample.read_bytes()
    [whole], [rest] = rows(source), rows(source.partition(b"\n")[2])
    assert rest.outcomes == whole.outcomes
    assert rest.row.agent == whole.row.agent or adapter_of(sample).name == "followspot"  # its first line says which


@each_sample
def test_nulls_make_no_difference(sample):
    def without_nulls(value):
        if isinstance(value, dict):
            return {name: without_nulls(item) for name, item in value.items() if item is not None}
        return [*map(without_nulls, value)] if isinstance(value, list) else value

    records = records_of(sample.read_bytes())
    blank = dict.fromkeys(name for record in records for name in record)
    [expected] = rows(sample.read_bytes())
    for variant in (without_nulls(records), [blank | record for record in records]):
        [found] = rows(ndjson(*variant))
        assert (found.row.counts, found.outcomes, found.said) == (expected.row.counts, expected.outcomes, expected.said)


@each_sample
def test_damage_never_crashes_it(sample):
    source = sample.read_bytes()
    assert not {seed: found for seed in range(MUTANTS) if (found := faults(source, seed))}


@pytest.fixture(scope="module")
def watching(tmp_path_factory):
    home = tmp_path_factory.mktemp("watching").resolve()
    (home / "recordings").mkdir()
    with Server(home) as server:
        yield server.start("--watch", home / "recordings")


def without_times(value):
    """Some formats have no times, so theirs come from the file. A session's state changes as time passes."""
    if isinstance(value, dict):
        return {name: without_times(item) for name, item in value.items() if name != "state" or "path" in value}
    if isinstance(value, list):
        return [without_times(item) for item in value]
    return None if isinstance(value, float) else value


@each_sample
def test_the_server_gives_the_rows_of_report_while_the_file_grows(sample, watching):
    path = watching.home / "recordings" / f"é {sample.name}"
    recording, events = Recording(path), []
    for piece in in_pieces(sample.read_bytes(), sample.name, 8):
        with path.open("ab") as file:
            file.write(piece)
        events += recording.feed(piece, NOW, paused=True).events
        for so_far in fold(events):
            watching.settled(so_far.row.id, so_far.row.counts.actions, so_far.row.counts.pending)
    [expected] = json.loads(followspot(watching.home, "report", path, "--json").stdout)["sessions"]

    def agrees():
        turns = watching.rows(session_path(expected["id"], "/turns"))
        assert without_times(watching.whole(expected["id"]) | {"turns": turns}) == without_times(expected)
        return True

    eventually(agrees)
