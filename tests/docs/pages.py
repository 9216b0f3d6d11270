"""The manual, as text."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def examples_in(page, language):
    return [textwrap.dedent(found) for found in re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)]
