import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.support.events import ndjson, run
from tests.support.server import Server

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def files_below(folder):
    return {file.relative_to(folder) for file in folder.rglob("*.*") if "__pycache__" not in file.parts}


@pytest.mark.parametrize("package", ["pipeline/followspot", "live_ui/followspot_ui", "cli/followspot_cli"])
def test_it_has_every_file_of_the_source(installed, package):
    assert files_below(installed / Path(package).name) == files_below(ROOT / package)


def test_it_serves_the_page_and_follows_a_file(installed, tmp_path):
    recording = tmp_path / "run.jsonl"
    recording.touch()
    # -S keeps Python from reading the .pth file that points to the checkout.
    with Server(tmp_path / "home", program=[sys.executable, "-S", "-P", "-m", "followspot_cli"]) as server:
        server.start("--watch", recording, PYTHONPATH=f"{installed}:{sysconfig.get_path('purelib')}")

        recording.write_bytes(ndjson(*run("s", "c1")))

        server.settled("s", 1)
        assert "static/main.js" in server.http.get("/").text
        assert server.http.get("/static/main.js").status_code == 200
