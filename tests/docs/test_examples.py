"""The manual's examples, run as they are written."""

import re
import subprocess
import sys

import pytest

from followspot_cli.config.loading import load
from followspot_cli.config.settings import Settings
from tests.docs.pages import PAGES, examples_in
from tests.support.processes import followspot, scratch_environment
from tests.support.waiting import eventually


@pytest.mark.parametrize("example", [found for page in PAGES for found in examples_in(page, "toml")])
def test_settings_are_valid(example, tmp_path):
    (tmp_path / "config.toml").write_text(example)

    assert load({}, {}, str(tmp_path / "config.toml")) != Settings()


def test_the_events_give_the_report_that_is_shown(tmp_path):
    [events], [console] = examples_in("docs/events.md", "json"), examples_in("docs/ci.md", "console")

    assert followspot(tmp_path, "report", "-", stdin=events.encode()).stdout == console.partition("\n")[2]


def test_the_client_reports_what_tail_is_shown_to_print(own_server, tmp_path):
    [program, _], [shown] = examples_in("docs/integrations.md", "python"), examples_in("docs/watching.md", "text")
    (project := tmp_path / "shop").mkdir()
    (project / "broken.py").write_text("def f(:\n")
    environment = scratch_environment(tmp_path, FOLLOWSPOT_TO=own_server.start().url)

    subprocess.run([sys.executable, "-c", program], cwd=project, env=environment, check=True, timeout=120)

    [session] = eventually(lambda: own_server.rows("sessions", state="ended"), "the session ends")
    assert shown.startswith(f"{session['title']} (")
    assert shown.endswith(f"Failing: 1 failure is not fixed\n  failed    {session['last_failure']['command']}\n")


def test_the_adapter_reads_a_recording(tmp_path):
    _, adapter = examples_in("docs/integrations.md", "python")
    (tmp_path / "acme.py").write_text(adapter)
    (tmp_path / "run.jsonl").write_text(
        '{"acme_run": "r", "kind": "start", "call": "1", "tool": "bash", "input": {"command": "make"}}\n'
        '{"acme_run": "r", "kind": "stop", "call": "1", "status": 2}\n'
    )
    with_acme = (
        "import acme, followspot.adapters.registry as r, followspot_cli.main as m;"
        "r.ADAPTERS.append(acme.Acme); m.main()"
    )

    command = [sys.executable, "-c", with_acme, "report", "run.jsonl"]
    printed = subprocess.check_output(command, cwd=tmp_path, env=scratch_environment(tmp_path), text=True, timeout=120)

    assert re.search(r"exit 2 +ran make", printed)
