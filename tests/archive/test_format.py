import json

import pytest

from followspot.archive.database import FORMAT
from tests.archive.make_format import FORMATS, restore, served
from tests.archive.rig import turn_end
from tests.store.test_format import as_far_as
from tests.support.events import message, run, use


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_an_archive_of_each_version_opens_whole_and_goes_on(own_server, archive_address, version):
    folder = FORMATS / str(version)
    restore(archive_address, folder)
    expected = json.loads((folder / "served.json").read_text())

    own_server.start("--archive", archive_address)

    assert as_far_as(served(own_server), expected) == expected
    undo = use("shop", "undo", "edit", {"path": "cart.py", "oldString": "line seven\n", "newString": "line 7\n"})
    own_server.post(message("shop", "Undo it"), *undo, *run("shop", "again", "pytest"), turn_end("shop"))
    assert own_server.settled("shop", 7, pending=1)["counts"]["standing"] == 1
    own_server.stop()
    assert own_server.start("--archive", archive_address).get("status")["archive"]["trouble"] is None
    assert own_server.get("usage")["total"]["turns"] == expected["usage"]["total"]["turns"] + 1
