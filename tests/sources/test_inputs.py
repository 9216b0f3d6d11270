import gzip

import pytest
import zstandard

from followspot.sources.files.file_reader import FileReader
from followspot.sources.files.reader import Bookmark
from followspot.sources.inputs import Inputs, Unreadable
from tests.support.events import ndjson, run

SOURCE = ndjson(*run("s", "c1"))


def events_in(path):
    return [event for stretch in Inputs([str(path)]) for event in stretch.reading.events]


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
def test_a_compressed_recording_is_unpacked_and_a_damaged_one_is_named(tmp_path, pack):
    (path := tmp_path / "run").write_bytes(pack(SOURCE[:50]) + pack(SOURCE[50:]))
    assert len(events_in(path)) == 2
    path.write_bytes(pack(SOURCE)[:10] + b"\xff" * 200)
    with pytest.raises(Unreadable, match="cannot be unpacked"):
        events_in(path)


def test_a_folder_with_no_recording_says_so(tmp_path):
    (tmp_path / "package.json").write_text("{}")
    with pytest.raises(Unreadable, match="holds no recording"):
        events_in(tmp_path)


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
def test_a_compressed_recording_that_breaks_off_does_not_pass_for_whole(tmp_path, pack):
    packed = pack(ndjson(*(event for number in range(3000) for event in run("s", f"c{number}"))))
    (path := tmp_path / "run").write_bytes(packed)
    assert len(events_in(path)) == 6000
    path.write_bytes(packed[:-20])
    with pytest.raises(Unreadable, match="cannot be unpacked"):
        events_in(path)


def test_an_empty_name_is_not_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "run.jsonl").write_bytes(SOURCE)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Unreadable, match="no such file"):
        events_in("")


def test_a_closed_standard_input_is_named(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(Unreadable, match="standard input: closed"):
        events_in("-")


def test_in_a_folder_a_file_that_is_cut_short_is_reported(tmp_path):
    (tmp_path / "run.jsonl").write_bytes(SOURCE)
    (tmp_path / "export.json").write_text('{\n  "info": {\n')
    (tmp_path / "tsconfig.json").write_text('{\n  // strict\n  "strict": true\n}\n')
    [skip] = [skip for stretch in Inputs([str(tmp_path)]) for skip in stretch.skips()]
    assert skip.file.endswith("export.json")
    assert "cut short" in skip.reason


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
def test_where_nothing_is_unpacked_a_compressed_recording_is_named_as_such(tmp_path, pack):
    (path := tmp_path / "run").write_bytes(pack(SOURCE))
    [skip] = FileReader(path, Bookmark()).step(4096).reading.skipped[-1:]
    assert skip.reason.startswith("compressed")
