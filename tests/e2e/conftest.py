import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.e2e.agents import NODE, PACKAGES
from tests.e2e.stage import ISOLATED
from tests.support.programs import program


@pytest.fixture(scope="session", autouse=True)
def asked_for():
    if os.environ.get("FOLLOWSPOT_E2E") not in ("1", "newest"):
        pytest.skip("set FOLLOWSPOT_E2E=1 to install the real agents (about 3 GB) and drive them")
    probe = subprocess.run([program("unshare"), *ISOLATED, "true"], capture_output=True, text=True, check=False)
    assert probe.returncode == 0, f"the agents run only in namespaces of their own: {probe.stderr}"


@pytest.fixture(scope="session")
def modules(asked_for, tmp_path_factory, pytestconfig):
    """The agents, from npm. FOLLOWSPOT_E2E_DIR keeps them from one run to the next."""
    folder = Path(os.environ.get("FOLLOWSPOT_E2E_DIR") or tmp_path_factory.mktemp("agents")).resolve()
    is_newest = os.environ["FOLLOWSPOT_E2E"] == "newest"
    wanted = [f"{name}@{'latest' if is_newest else version}" for name, version in PACKAGES.items()]
    install = [program("npm"), "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run([*install, NODE, *wanted], check=True, timeout=840)
    with pytestconfig.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        for name in PACKAGES:
            manifest = json.loads((folder / "node_modules" / name / "package.json").read_bytes())
            print(f"\n{name} {manifest['version']}", end=" ")
    return folder / "node_modules"
