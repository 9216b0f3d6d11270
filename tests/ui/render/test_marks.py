import json
from importlib.resources import files
from typing import get_args

from followspot.fold.views.marks import ACTION_MARKS, HOUSEKEEPING_MARK, MESSAGE_MARKS
from followspot.rows import Kind
from tests.ui.render.node import printed_by


def test_the_page_and_the_fold_agree_on_the_kinds_and_on_every_mark():
    rows = {mark: {"type": "action", "kind": kind, "status": status} for (kind, status), mark in ACTION_MARKS.items()}
    rows |= {mark: {"type": "message", "role": role} for role, mark in MESSAGE_MARKS.items()}
    rows[HOUSEKEEPING_MARK] = {"type": "message", "role": "user", "housekeeping": True}
    module = (files("followspot_ui") / "static/lib/marks.js").read_text()

    printed = printed_by(f"{module}\nconsole.log(JSON.stringify([KINDS, {json.dumps([*rows.values()])}.map(markOf)]));")

    assert json.loads(printed) == [list(get_args(Kind)), list(rows)]
