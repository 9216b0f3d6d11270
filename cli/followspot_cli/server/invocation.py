"""How to run this followspot from another shell, for the commands that the page suggests."""

import shlex
import shutil
import sys
from pathlib import Path

from followspot_cli.config.settings import Settings
from followspot_ui.services import Invocation


def invocation_of(settings: Settings) -> Invocation:
    is_usual_folder = settings.data_path == Settings().data_path
    options = [] if is_usual_folder else ["--data-dir", str(settings.data_path.absolute())]
    return Invocation(shlex.join(_program()), shlex.join(options))


def _program() -> list[str]:
    """The words that start this program. After `scripts/run`, there is no `followspot` on the PATH."""
    script, on_path = Path(sys.argv[0]).absolute(), shutil.which("followspot")
    if script.name == "__main__.py":
        return [sys.executable, "-m", "followspot_cli"]
    return ["followspot" if on_path and Path(on_path).resolve() == script.resolve() else str(script)]
