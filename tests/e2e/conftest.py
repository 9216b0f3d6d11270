import os
import subprocess
from pathlib import Path

import pytest

from tests.e2e.agents import PACKAGES
from tests.e2e.stage import ISOLATED
from tests.support.programs import program


@pytest.fixture(scope="session", autouse=True)
def asked_for():
    if os.environ.get("FOLLOWSPOT_E2E") != "1":
        pytest.skip("set FOLLOWSPOT_E2E=1 to install the real agents (over 1 GB) and drive them")
    probe = subprocess.run([program("unshare"), *ISOLATED, "true"], capture_output=True, text=True, check=False)
    assert probe.returncode == 0, f"the agents run only in namespaces of their own: {probe.stderr}"


@pytest.fixture(scope="session")
def modules(asked_for, tmp_path_factory):
    """The agents, from npm. FOLLOWSPOT_E2E_DIR keeps them from one run to the next."""
    folder = Path(os.environ.get("FOLLOWSPOT_E2E_DIR") or tmp_path_factory.mktemp("agents")).resolve()
    install = [program("npm"), "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", *PACKAGES]
    subprocess.run(install, check=True, timeout=600)
    return folder / "node_modules"
