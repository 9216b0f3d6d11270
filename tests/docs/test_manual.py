import re
from pathlib import Path

import msgspec
import pytest
from prometheus_client.metrics import MetricWrapperBase

from followspot import metrics
from followspot_cli.configuration import load
from followspot_cli.settings import Settings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(page), flags=re.DOTALL)

    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_in(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text_of("README.md")] == []


def test_every_setting_is_in_the_reference():
    first_cells = re.findall(r"^\| (`.*?) \|", text_of("docs/settings.md"), re.MULTILINE)

    assert set(re.findall(r"`(\w+)`", " ".join(first_cells))) == {one.name for one in msgspec.structs.fields(Settings)}


def test_every_metric_is_in_the_reference():
    names = [one.describe()[0].name for one in vars(metrics).values() if isinstance(one, MetricWrapperBase)]

    assert names
    assert [name for name in names if name.removeprefix("followspot_") not in text_of("docs/operating.md")] == []


@pytest.mark.parametrize(
    "example", [found for page in PAGES for found in re.findall(r"```toml\n(.*?)```", text_of(page), re.DOTALL)]
)
def test_examples_of_settings_are_valid(example, tmp_path):
    (tmp_path / "config.toml").write_text(example)

    assert load({}, {}, str(tmp_path / "config.toml")) != Settings()
