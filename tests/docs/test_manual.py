import re
from typing import get_args

import click
import msgspec
import pytest

from followspot import rows
from followspot.events import Event, Usage
from followspot_cli.config.settings import Settings
from followspot_cli.main import followspot
from tests.docs.pages import PAGES, ROOT, text_of


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [*PAGES, *sorted(ROOT.glob("benchmarks/*.md")), *sorted(ROOT.glob("deploy/*.md"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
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


def commands_in(group, path=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands_in(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def test_every_command_is_in_the_reference_with_its_own_flags():
    settings = {"--config", *(f"--{name.replace('_', '-')}" for name in Settings.__struct_fields__)}
    opening, _, table = text_of("docs/commands.md").partition("\n|")
    table = table.replace("filters", " ".join(re.findall(r"--[\w-]+", opening.partition("Filters")[2])))
    listed = re.findall(r"^\| `([a-z ]+?)(?: [A-Z\[].*?)?` \| .* \|(.*)\|$", table, re.MULTILINE)

    assert {name: set(re.findall(r"--[\w-]+", flags)) - settings for name, flags in listed} == {
        name: {flag for one in command.params for flag in one.opts if flag.startswith("--")} - settings
        for name, command in commands_in(followspot)
    }


def fields_of(*types):
    """With those of the objects inside them."""
    _, objects = msgspec.json.schema_components(types)
    return {name for one in objects.values() for name in one["properties"]}


def names_in(page):
    return {word for code in re.findall(r"`([^`\n]+)`", text_of(page)) for word in code.split(".")}


def test_every_field_of_an_event_is_in_the_reference():
    assert fields_of(Event) <= names_in("docs/events.md")


def test_every_field_of_a_row_is_promised_or_said_not_to_be():
    fields = fields_of(rows.SessionRow, rows.FeedRow, rows.TurnRow, rows.FileRow, rows.Diff, rows.ReadView, rows.Raw)
    values = {value for one in (rows.Kind, rows.Basis, rows.Status, rows.RunState) for value in get_args(one)}

    assert (fields - fields_of(Usage)) | values <= names_in("docs/api.md")
