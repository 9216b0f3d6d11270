import gzip

import pytest
import zstandard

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
